"""The router: the one object behind every way in."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import LanguageModelInput
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.tools import BaseTool

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.llm.text import as_messages
from graph_agents.llm.usage import Budget, Meter, Usage
from graph_agents.routing import calibration, deciding, records, saving
from graph_agents.routing.backbone import Backbone
from graph_agents.routing.chat import RoutedChatModel
from graph_agents.routing.feedback import Scored, outcomes_of
from graph_agents.routing.knowledge import Knowledge, Snapshot
from graph_agents.routing.memory.history import History
from graph_agents.routing.node import router_node
from graph_agents.routing.policy.dial import DEFAULT_WEIGHT
from graph_agents.routing.policy.training import Training
from graph_agents.routing.pool import Pool
from graph_agents.routing.replies import Compare
from graph_agents.routing.request import UNSUITED, Request, check_query
from graph_agents.routing.roles import EXECUTOR, Role
from graph_agents.routing.tool import router_tool
from graph_agents.routing.trace import Decision, Run
from graph_agents.routing.workflow.graph import build_routed_workflow
from graph_agents.vectors.embedding import Embedder

logger = logging.getLogger(__name__)

MAX_DEPTH = 3


class Router:
    """Picks the role and the backbone for each step, and learns from outcomes.

    Args:
        default: The backbone to use until there are outcomes to learn from. None is the dearest.
        cost_weight: The score that one call of the best model is worth giving up.
        quality: In place of that, the share of the best model's score to keep, such as 0.98.
        roles: More roles, or other instructions for the built-in ones.
        compare: Whether two replies agree. By default, their short final answers are compared.
        always_plan: Split every query. Otherwise the router splits where it has learned that pays.
        max_depth: How many times over a query may be split. 0 never splits.
        explore: The share of queries whose steps are picked at random, for `feedback` to judge.
        query_budget: The most that one query may use.
        budget: The most that this router may use in all. `meter.usage` is what it has used.
        history: Where outcomes are kept: a SQLite path or a `History`.
        transductive: Consult similar past queries at each decision.
    """

    def __init__(
        self,
        backbones: Sequence[Backbone] | Knowledge,
        *,
        default: str | None = None,
        cost_weight: float | None = None,
        quality: float | None = None,
        roles: Sequence[Role] = (),
        compare: Compare | None = None,
        always_plan: bool = False,
        max_depth: int = 1,
        explore: float = 0,
        query_budget: Budget | None = None,
        budget: Budget | None = None,
        history: PathLike | History | None = None,
        transductive: bool = True,
        embeddings: Embeddings | None = None,
    ) -> None:
        _check_dial(cost_weight, quality)
        if not (0 <= max_depth <= MAX_DEPTH and 0 <= explore <= 1):
            raise InputError(f"max_depth is from 0 to {MAX_DEPTH}, and explore from 0 to 1.")
        self.cost_weight, self.quality, self.compare = cost_weight, quality, compare
        self.always_plan, self.max_depth, self.explore = always_plan, max_depth, explore
        self.query_budget, self.meter = query_budget, Meter(budget)
        if isinstance(backbones, Knowledge):  # from `load`
            self.knowledge = backbones
        else:
            kept = history if isinstance(history, History) else History(history)
            now = Snapshot(Pool.of(backbones, roles, default), None)
            self.knowledge = Knowledge(now, kept, Embedder(embeddings), transductive).open()
        self._workflow = build_routed_workflow(self, checkpointer=False)

    @property
    def pool(self) -> Pool:
        return self.knowledge.now.pool

    @property
    def history(self) -> History:
        return self.knowledge.history

    @property
    def trained(self) -> bool:
        return self.knowledge.now.learned is not None

    # Deciding and running

    def decide(
        self,
        prompt: LanguageModelInput,
        config: RunnableConfig | None = None,
        *,
        roles: Collection[str] = (EXECUTOR.name,),
    ) -> Decision:
        """The best single step among `roles`. No model is called."""
        request = Request.of(prompt)
        if unknown := set(roles) - self.pool.roles.keys():
            raise InputError(f"The router has no such role: {min(unknown)}.")
        allowed = self.pool.hubs_for(request, roles)
        weight = self.weight(config, one_call=True)
        decision = self.choose(deciding.Situation(request.query, weight, allowed))
        if not isinstance(decision, dict):
            raise InputError(UNSUITED)
        return decision

    async def adecide(self, *args: Any, **options: Any) -> Decision:
        return await asyncio.to_thread(self.decide, *args, **options)

    def invoke(self, prompt: LanguageModelInput, config: RunnableConfig | None = None) -> Run:
        """Run the whole workflow."""
        return self._workflow.invoke({"messages": as_messages(prompt)}, config)["run"]

    async def ainvoke(
        self, prompt: LanguageModelInput, config: RunnableConfig | None = None
    ) -> Run:
        return (await self._workflow.ainvoke({"messages": as_messages(prompt)}, config))["run"]

    def choose(self, now: deciding.Situation) -> Decision | int | None:
        """Every decision passes through here. See `deciding.decide`."""
        pool, learned = self.knowledge.now
        now = replace(now, allowed=[hub for hub in now.allowed if hub.model in pool.backbones])
        if self.explore and (trial := deciding.at_random(pool, now, self.explore)):
            return trial
        return deciding.decide(pool, learned, self.knowledge.embedder, now)

    def weight(self, config: RunnableConfig | None = None, *, one_call: bool = False) -> float:
        """The cost weight: from the config's `cost_weight` or `quality`, else from the router's."""
        asked = [
            ensure_config(config)["configurable"].get(key) for key in ("cost_weight", "quality")
        ]
        cost_weight, quality = asked if asked != [None, None] else (self.cost_weight, self.quality)
        _check_dial(cost_weight, quality)
        if quality is not None and (learned := self.knowledge.now.learned):
            return learned.dial().weight_for(quality, one_call)
        return DEFAULT_WEIGHT if cost_weight is None else float(cost_weight)

    # Ways in

    def as_node(
        self,
        *,
        query_key: str = "messages",
        output_key: str = "route",
        roles: Collection[str] = (EXECUTOR.name,),
    ) -> Runnable[Any, dict[str, Decision]]:
        """A node that writes a `Decision` and executes nothing. `route_by` makes the edge."""
        return router_node(self, query_key, output_key, roles)

    def as_chat_model(self) -> RoutedChatModel:
        return RoutedChatModel(router=self)

    def as_tool(self, name: str = "ask_models", description: str | None = None) -> BaseTool:
        return router_tool(self, name, description)

    # Learning

    def fit(self, queries: PathLike, outcomes: PathLike, *, seed: int = 0) -> "Router":
        """Add a log of executor outcomes to the history, and train."""
        texts, knowledge = records.read_queries(queries), self.knowledge
        ids, log = records.read_log(texts, outcomes, self.pool, self.compare, knowledge.embedder)
        if unpriced := self.pool.unpriced(log):
            logger.warning("With no price or cost, these count as dearest: %s.", unpriced)
        knowledge.record(ids, [texts[id_] for id_ in ids], log)
        return self.train(seed=seed)

    def train(self, *, seed: int = 0) -> "Router":
        """Train the policy on the whole history, other processes' feedback included."""
        self.knowledge.refit(training=Training(seed))
        if not self.trained:
            logger.warning("Too few outcomes to learn from: the router keeps to its default.")
        return self

    def calibration_cost(self, queries: Sequence[str]) -> Usage:
        """What `calibrate` should use. No model is called."""
        return calibration.estimate(self.pool, list(map(check_query, queries)), self.max_depth > 0)

    def calibrate(
        self,
        queries: Sequence[str],
        judge: calibration.Judge,
        config: RunnableConfig | None = None,
        *,
        budget: Budget | None = None,
    ) -> Usage:
        """Try every role and backbone on `queries`, train, and return what that used.

        `judge(query, answer)` gives a score. `budget` stands in for the router's own.
        """
        queries, spender = list(dict.fromkeys(queries)), copy(self)
        spender.meter = Meter(budget) if budget else self.meter
        expected, before = self.calibration_cost(queries), spender.meter.usage
        spender.meter.check_job(f"Calibrating on {len(queries):,} queries", expected)
        logger.info("Calibrating on %s queries: %s.", len(queries), expected)
        calibration.Calibration(spender, queries, judge, config).run()
        self.train()
        return spender.meter.usage + before * -1

    async def acalibrate(self, *args: Any, **options: Any) -> Usage:
        return await asyncio.to_thread(self.calibrate, *args, **options)

    def feedback(self, past: Scored, score: float) -> None:
        """Score a run, a decision or a routed chat reply, from any time and any process."""
        self.knowledge.observe(*outcomes_of(past, score, self.pool, self.compare))

    async def afeedback(self, past: Scored, score: float) -> None:
        await asyncio.to_thread(self.feedback, past, score)

    def forget(self) -> None:
        """Erase the history, or a tenant's part of it, and all that was estimated from it."""
        self.history.delete()
        self.knowledge.refit()
        if self.knowledge.folder:  # the saved estimates were made from that history too
            self.save(self.knowledge.folder)

    def for_tenant(self, name: str) -> "Router":
        """A router whose feedback only it sees. Keep it: making one reads the history."""
        tenant = copy(self)
        tenant.knowledge = self.knowledge.for_tenant(name)
        tenant._workflow = build_routed_workflow(tenant, checkpointer=False)
        return tenant

    # Changing the pool: estimates are refitted from the history, and the policy stays as it is

    def add_backbone(self, backbone: Backbone) -> None:
        self.knowledge.change_pool(lambda pool: pool.adding(backbone))

    def remove_backbone(self, name: str) -> None:
        self.knowledge.change_pool(lambda pool: pool.removing(name))

    def reprice(self, name: str, *, input_price: float, output_price: float) -> None:
        self.knowledge.change_pool(lambda pool: pool.repricing(name, input_price, output_price))

    # Saving

    def save(self, folder: PathLike) -> None:
        saving.save(self.knowledge, folder)

    @classmethod
    def load(
        cls,
        folder: PathLike,
        backbones: Sequence[Backbone] | None = None,
        *,
        embeddings: Embeddings | None = None,
        **options: Any,
    ) -> "Router":
        """Feedback goes to the folder's history. Without `backbones` it can only decide.

        `options` are those of `Router` from `cost_weight` to `budget`, less `roles`.
        """
        if fixed := options.keys() & {"default", "roles", "history", "transductive"}:
            raise InputError(f"A saved router keeps its own {min(fixed)!r}.")
        return cls(saving.load(folder, backbones, Embedder(embeddings)), **options)


def _check_dial(cost_weight: float | None, quality: float | None) -> None:
    if cost_weight is not None and quality is not None:
        raise InputError("Give a cost weight or a quality, not both.")
    if cost_weight is not None and not 0 <= cost_weight <= 1000:
        raise InputError(f"A cost weight is from 0 to 1,000, not {cost_weight}.")
    if quality is not None and not 0 < quality <= 2:
        raise InputError(f"Quality is a share of the best model's, such as 0.98, not {quality}.")
