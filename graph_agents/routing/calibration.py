"""The live environment: try every hub on a sample of queries, and let the user's judge score it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from langchain_core.runnables import RunnableConfig, ensure_config

from graph_agents.errors import BudgetExceededError, InputError, ModelError
from graph_agents.llm.usage import Usage, expected_usage
from graph_agents.progress import progress
from graph_agents.routing.feedback import check_score, of_split, outcome
from graph_agents.routing.memory.log import REPLY, Hub, Kind
from graph_agents.routing.pool import Pool
from graph_agents.routing.replies import number_replies
from graph_agents.routing.roles import MAX_SUB_QUERIES
from graph_agents.routing.spending import Allowance
from graph_agents.routing.trace import Run, usage_of_steps
from graph_agents.routing.workflow.graph import SCRIPT_KEY, build_routed_workflow

if TYPE_CHECKING:
    from graph_agents.routing.router import Router

logger = logging.getLogger(__name__)

Judge = Callable[[str, str], float]  # (query, answer) -> score
Trial = tuple[int, list[Hub]]  # a query, and the steps to take on it
_CONCURRENCY = 8


def trials(pool: Pool, queries: int, planning: bool) -> tuple[list[Trial], list[Trial]]:
    """Every answering hub on every query; and for each query one planner and one summarizer."""
    answers, reviews, splits, merges = ([h for h in pool.hubs if pool.kind(h) == k] for k in Kind)
    scripts = [[hub] for hub in answers] + [[answers[-1], hub] for hub in reviews]
    pairs = [[split, merge] for merge, split in product(merges, splits)] * planning
    planned = [(row, pairs[row % len(pairs)]) for row in range(queries) if pairs]
    return list(product(range(queries), scripts)), planned


def estimate(pool: Pool, queries: Sequence[str], planning: bool) -> Usage:
    """What calibration should use, if plans are as wide as allowed and parts go to the default."""
    direct, planned = trials(pool, len(queries), planning)
    allowance, total = Allowance(pool, []), Usage()
    for row, hubs in direct + [(row, [*h, *pool.hubs[:1] * MAX_SUB_QUERIES]) for row, h in planned]:
        for hub in hubs:
            prompt = expected_usage([pool.roles[hub.role].system_prompt, queries[row]], 0)
            total += allowance.expected(hub.model, prompt.input_tokens)
    return total


class Calibration:
    def __init__(
        self, router: "Router", queries: Sequence[str], judge: Judge, config: RunnableConfig | None
    ) -> None:
        self._router, self._queries, self._judge = router, queries, judge
        self._config = ensure_config(config)
        self._outcomes: list[dict[Hub, np.ndarray]] = [{} for _ in queries]
        self._replies: list[dict[Hub, str]] = [{} for _ in queries]

    def run(self) -> None:
        """Executors go first, so that sub-queries are routed as they will be afterwards."""
        router = self._router
        for stage in trials(router.pool, len(self._queries), router.max_depth > 0):
            try:
                for row, hubs, run in self._runs(stage):
                    self._score(row, hubs, run)
            finally:  # what was paid for is kept, whatever stopped the run
                self._keep()
            if not any(self._outcomes):
                raise ModelError("Calibration got no answer from any backbone, within its budget.")

    def _runs(self, stage: list[Trial]) -> Iterator[tuple[int, list[Hub], Run]]:
        graph, skipped = build_routed_workflow(self._router, checkpointer=False), 0
        width = self._config.get("max_concurrency") or _CONCURRENCY
        with progress("Calibrating", len(stage)) as advance:
            # A batch at a time, so that a judge that fails stops the spending at once.
            for start in range(0, len(stage), width):
                batch = stage[start : start + width]
                inputs = [{"messages": self._queries[row]} for row, _ in batch]
                configs = [self._scripted(hubs, width) for _, hubs in batch]
                results = graph.batch(inputs, configs, return_exceptions=True)
                for (row, hubs), result in zip(batch, results, strict=True):
                    if isinstance(result, BudgetExceededError | InputError):
                        skipped += 1
                    elif isinstance(result, Exception):
                        raise result
                    else:
                        yield row, hubs, result["run"]
                advance(len(batch))
        if skipped:
            logger.warning("%s trials were past a budget or beyond their backbone.", skipped)

    def _scripted(self, hubs: list[Hub], width: int) -> RunnableConfig:
        configurable = {**self._config["configurable"], SCRIPT_KEY: [list(hub) for hub in hubs]}
        return {**self._config, "configurable": configurable, "max_concurrency": width}

    def _score(self, row: int, hubs: list[Hub], run: Run) -> None:
        steps, pool = run["steps"], self._router.pool
        if failed := next((s for s in steps if s["error"] and not s["reply"]), None):
            logger.warning("A trial is left out. %s", failed["error"])  # an outage is no bad answer
        elif steps[0]["error"]:  # a plan that could not be used
            self._outcomes[row] |= of_split(steps, 0, pool)
        elif run["status"] == "ok":
            score = check_score(self._judge(run["query"], run["answer"]))
            if pool.kind(hubs[0]) == Kind.SPLIT:
                self._outcomes[row] |= of_split(steps, score, pool)
            else:
                self._outcomes[row][hubs[-1]] = outcome(score, usage_of_steps(steps[-1:]))
                self._replies[row][hubs[-1]] = run["answer"]

    def _keep(self) -> None:
        rows = [row for row, outcomes in enumerate(self._outcomes) if outcomes]
        for row in rows:
            replies = self._replies[row]
            numbers = number_replies(list(replies.values()), self._router.compare)
            for hub, number in zip(replies, numbers, strict=True):
                self._outcomes[row][hub][REPLY] = number
        if rows:
            knowledge, texts = self._router.knowledge, [self._queries[row] for row in rows]
            log = knowledge.log_of(texts, [self._outcomes[row] for row in rows])
            knowledge.record(["calibration"] * len(rows), texts, log)
            knowledge.refit()
