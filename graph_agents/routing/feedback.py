"""From a scored run to the outcomes that history keeps."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from langchain_core.messages import BaseMessage

from graph_agents.errors import InputError
from graph_agents.llm.usage import Usage
from graph_agents.routing.memory import log as fields
from graph_agents.routing.memory.log import Hub, Kind, no_outcomes
from graph_agents.routing.pool import Pool
from graph_agents.routing.replies import Compare, number_replies
from graph_agents.routing.request import METADATA_KEY
from graph_agents.routing.trace import ROOT, Run, Step, usage_of_steps

Scored = Mapping[str, Any] | BaseMessage


def outcomes_of(
    past: Scored, score: float, pool: Pool, compare: Compare | None
) -> tuple[str, dict[Hub, np.ndarray]]:
    """The query of a run, a decision or a routed message, and what its score says of each hub."""
    score = check_score(score)
    if isinstance(past, BaseMessage):
        used: Any = getattr(past, "usage_metadata", None) or {}
        past = {**past.response_metadata.get(METADATA_KEY, {}), **used}
    if "steps" in past:
        return past["query"], _of_run(cast(Run, past), score, pool, compare)
    if not {"query", "role", "model"} <= past.keys():
        raise InputError("Feedback takes a run, a decision, or a reply from the routed chat model.")
    hub = Hub(past["role"], past["model"])
    usage = Usage(1, past.get("input_tokens", 0), past.get("output_tokens", 0))
    return past["query"], {hub: outcome(score, usage)}


def check_score(score: float) -> float:
    try:
        if math.isfinite(score):
            return float(score)
    except TypeError:
        pass
    raise InputError(f"A score is a number, best from 0 to 1, not {score!r}.")


def outcome(score: float, usage: Usage, *, billed: bool = False) -> np.ndarray:
    """One cell of a log. Its cost follows from tokens and today's prices, unless it is `billed`."""
    cell = no_outcomes(1, 1)[0, 0]
    cell[[fields.SCORE, fields.INPUT_TOKENS, fields.OUTPUT_TOKENS]] = (
        score,
        usage.input_tokens or np.nan,
        usage.output_tokens or np.nan,
    )
    if billed and usage.dollars is not None:
        cell[fields.COST] = usage.dollars
    return cell


def of_split(steps: Sequence[Step], score: float, pool: Pool) -> dict[Hub, np.ndarray]:
    """A summarizer answers for its own step's cost, and a planner for the whole workflow's.

    The planner is charged for the cheapest summarizer: paying more is a later decision.
    """
    planner, *rest = (step for step in steps if step["task"] == ROOT)
    found, total = {}, usage_of_steps(step for step in steps if step not in rest)
    for step in rest:
        found[hub_of(step)] = outcome(score, usage_of_steps([step]))
        prices = (pool.price(hub.model) for hub in pool.hubs if pool.kind(hub) == Kind.MERGE)
        tokens = step["input_tokens"], step["output_tokens"]
        options = (Usage.of_call(*tokens, price, estimated=False) for price in prices)
        total += min(options, key=lambda usage: usage.dollars or 0, default=Usage())
    return found | {hub_of(planner): outcome(score, total, billed=True)}


def hub_of(step: Step) -> Hub:
    return Hub(step["role"], step["model"])


def _of_run(run: Run, score: float, pool: Pool, compare: Compare | None) -> dict[Hub, np.ndarray]:
    steps = [step for step in run["steps"] if not step["error"]]
    first, stands = steps[0], run["tasks"][ROOT]["answer_step"]
    if first["role"] in pool.roles and pool.kind(hub_of(first)) == Kind.SPLIT:
        return of_split(steps, score, pool)
    # Only the first reply counts. Later ones are asked for when a query proves hard, and their
    # record would make the strongest model look weak.
    if stands is not None and run["steps"][stands] != first:
        mine, standing = number_replies([first["reply"], run["answer"]], compare)
        score = score if mine == standing else 0
    return {hub_of(first): outcome(score, usage_of_steps([first]))}
