"""The rounds of a run: a layer for the active nodes, and the LLM's turn for the least sure."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from langchain_core.runnables import RunnableConfig

from graph_agents.errors import GraphAgentsError, InputError
from graph_agents.labeling import trust
from graph_agents.labeling.asking import Asker
from graph_agents.labeling.evidence_planner import ACTIONS, plan_by_evidence, plan_to_ask
from graph_agents.labeling.llm_planner import LlmPlanner
from graph_agents.labeling.memory import ASK_LLM, Action, Memory, Planner, View
from graph_agents.labeling.node_graph import Agent, Turn, run_nodes
from graph_agents.labeling.snapshot import Snapshot
from graph_agents.labeling.study import Study
from graph_agents.labeling.weighing import SURE
from graph_agents.parallel.workers import Workers, batched
from graph_agents.progress import progress

STOP = "labeling_stop"  # in a config's `configurable`: an event that ends the run when it is set
_CHUNK = 2048  # nodes whose views exist at once
_CHUNK_WITH_LLM = 32

logger = logging.getLogger(__name__)

Memories = dict[str, Memory]


class Rounds:
    """Holds the agents' graphs and no state of any run."""

    def __init__(
        self, planner: str | Planner, actions: Mapping[str, Action], layers: int, workers: Workers
    ) -> None:
        added = {name: action for name, action in actions.items() if name not in ACTIONS}
        self.paper: LlmPlanner | None = None
        self._most_layers, self._workers = layers, workers
        self._own_planner = planner != "evidence"
        if planner == "llm" or isinstance(planner, LlmPlanner):
            paper = planner if isinstance(planner, LlmPlanner) else LlmPlanner()
            hints = {name: action.__doc__ or name for name, action in added.items()}
            planner = self.paper = replace(paper, hints={**hints, **paper.hints})
            actions = {**self.paper.actions, **actions}
        elif planner == "evidence":
            planner = partial(plan_by_evidence, also=list(added))
        elif isinstance(planner, str):
            raise InputError(f"The planner is 'evidence' or 'llm', not {planner!r}.")
        self.agent = Agent(planner, actions)
        self._asking_agent = Agent(plan_to_ask)

    def layers(self, study: Study) -> int:
        """Cross-validation can tell how many layers pay for the evidence planner only."""
        return self._most_layers if self._own_planner else study.layers

    def run_layer(
        self,
        study: Study,
        memories: Memories,
        layer: int,
        llm: Asker | None,
        config: RunnableConfig,
    ) -> Memories:
        is_last = layer == self.layers(study)
        snapshot = Snapshot(study, memories, layer, is_last=is_last, by_text=bool(self.paper))
        active = [memory for memory in memories.values() if not memory["done"]]
        llm = llm if self.paper else None
        return memories | self._run(f"Layer {layer}", active, snapshot.views, llm, config)

    def consult(
        self, study: Study, memories: Memories, calls: int, llm: Asker, config: RunnableConfig
    ) -> tuple[Memories, trust.Trust | None]:
        """Test the LLM and, if it helps, spend the rest of `calls` on the least sure nodes."""
        open_to_doubt = (m for m in memories.values() if m["decided_by"] == "evidence")
        unsure = [memory for memory in open_to_doubt if memory["confidence"] < SURE]
        if not unsure:
            return memories, None
        questions = trust.exam(study)
        if calls <= len(questions):
            logger.warning("The LLM is not used: testing it takes %d calls.", len(questions))
            return memories, None
        snapshot = Snapshot(study, {}, 1, is_last=True)

        def ask(name: str, nodes: list[Memory], weight: float) -> Memories:
            def views(chunk: Sequence[Memory]) -> list[View]:
                return [snapshot.consultation(memory, weight) for memory in chunk]

            return self._run(name, nodes, views, llm, config)

        answers = ask("Testing the LLM", [memory for memory, _ in questions], 0).values()
        picks = [next(iter(memory["votes"].get(ASK_LLM, ())), None) for memory in answers]
        earned = trust.earned(questions, picks)
        logger.info(
            "On %(checked)d test nodes the LLM was right %(llm_right)d times and the evidence "
            "%(evidence_right)d.",
            earned,
        )
        if not earned["weight"]:
            logger.warning("The LLM does not help on this graph, so it gets no further calls.")
            return memories, earned
        unsure.sort(key=lambda memory: memory["confidence"])
        asked = ask("Asking the LLM", unsure[: calls - len(questions)], earned["weight"])
        return memories | asked, earned

    def _run(
        self,
        name: str,
        nodes: list[Memory],
        views: Callable[[Sequence[Memory]], list[View]],
        llm: Asker | None,
        config: RunnableConfig,
    ) -> Memories:
        agent = self._asking_agent if llm and not self.paper else self.agent
        concurrency = config.get("max_concurrency")
        size = max(_CHUNK_WITH_LLM, 4 * (concurrency or 0)) if llm else _CHUNK
        stop = config.get("configurable", {}).get(STOP) or threading.Event()

        def turns() -> Iterator[list[Turn]]:
            for chunk in batched(nodes, size):
                yield list(zip(chunk, views(chunk), strict=True))

        run = partial(run_nodes, agent, llm, concurrency)
        chunks = self._workers.map(run, turns(), llm.shared if llm else ())
        after: list[Memory] = []
        with progress(name, len(nodes)) as advance, closing(chunks):
            while not stop.is_set() and (chunk := next(chunks, None)):
                after += chunk
                advance(len(chunk))
        if stop.is_set():
            raise GraphAgentsError("The run was cancelled.")
        if llm:
            llm.check_answered()
        if errors := Counter(memory["error"] for memory in after if memory["error"]):
            [(commonest, _)] = errors.most_common(1)
            logger.warning("%s: %d nodes went without a call. %s", name, errors.total(), commonest)
        return {memory["id"]: memory for memory in after}
