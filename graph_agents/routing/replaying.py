"""Many queries at many cost weights, with recorded replies in place of live calls."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from graph_agents.files.saving import PathLike
from graph_agents.routing.policy.replay import Replay
from graph_agents.routing.records import read_replies
from graph_agents.routing.roles import EXECUTOR
from graph_agents.routing.router import Router

logger = logging.getLogger(__name__)

_QUERIES_AT_ONCE = 4096


def replay_routes(
    router: Router, queries: Mapping[str, str], weights: Sequence[float], replies: PathLike | None
) -> Iterator[dict[str, Any]]:
    """For each query and weight, the steps that the router takes and whose answer stands.

    A query with no recorded reply gets the best single step, since nothing can be compared.
    """
    pool, learned = router.knowledge.now
    ids, hubs = list(queries), learned.hubs if learned else pool.hubs[:1]
    recorded = np.zeros((len(ids), len(hubs)), bool)
    numbers = np.full(recorded.shape, np.nan, np.float32)
    if replies is not None:
        numbers, recorded = read_replies(replies, ids, hubs, router.compare)
        if absent := int((~recorded.any(1)).sum()):
            logger.warning(
                "%s has no row for %s of the queries: they get one step.", replies, absent
            )
    # Where a query has rows to choose between, a model that has none cannot be played.
    executors = np.array([hub.role == EXECUTOR.name for hub in hubs])
    available = np.where(recorded.sum(1, keepdims=True) > 1, recorded, executors)
    numbers[(~np.isnan(numbers)).sum(1) < 2] = np.nan

    for start in range(0, len(ids), _QUERIES_AT_ONCE):
        part = slice(start, start + _QUERIES_AT_ONCE)
        steps = np.zeros((len(ids[part]), len(weights), 1), int)
        answer = steps[..., 0]
        if learned:
            known = learned.estimate([queries[id_] for id_ in ids[part]], router.knowledge.embedder)
            replay = Replay(known, numbers[part], available[part])
            played = replay.sweep(learned.policy, np.arange(len(steps)), np.array(weights))
            steps, answer = played.steps, played.answer
        for id_, by_weight, answers in zip(ids[part], steps.tolist(), answer.tolist(), strict=True):
            for weight, taken, stands in zip(weights, by_weight, answers, strict=True):
                yield {
                    "id": id_,
                    "cost_weight": weight,
                    "steps": [hubs[hub]._asdict() for hub in taken if hub >= 0],
                    "answer_from": hubs[stands].model,
                }
