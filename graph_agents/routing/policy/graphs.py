"""The two graphs that GARNet reads. They share their hub nodes.

History, one per query:  similar past query -> its past responses -> hubs
Workflow, one per state: hubs -> responses <-> responses that agree; all of them <-> the query
"""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.memory.log import BLANK, Kind
from graph_agents.routing.policy.lookahead import look_ahead
from graph_agents.routing.policy.process import MAX_OPINIONS, State, opinions_open

PAST_FEATURES = 2
PROFILE_FEATURES = 3 + len(Kind)
ACTION_FEATURES = 4
QUERY_FEATURES = 7


@dataclass(frozen=True)
class Observation:
    """States as the policy sees them, padded so that those of any length share a batch."""

    rows: np.ndarray  # [B]
    query: np.ndarray  # [B, QUERY_FEATURES]
    actions: np.ndarray  # [B, H + MAX_OPINIONS, ACTION_FEATURES]: hubs, then responses
    asked: np.ndarray  # [B, MAX_OPINIONS], -1 where there is no response yet
    groups: np.ndarray  # [B, MAX_OPINIONS]
    legal: np.ndarray  # [B, H + MAX_OPINIONS]
    gap: np.ndarray  # [B, H + MAX_OPINIONS]: the lookahead's value, less that of its best action

    def take(self, index: np.ndarray) -> "Observation":
        return Observation(*(getattr(self, field.name)[index] for field in fields(self)))

    @classmethod
    def join(cls, parts: list["Observation"]) -> "Observation":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def observe(known: Estimates, state: State) -> Observation:
    ahead = look_ahead(known, state)
    best = np.where(ahead.legal, ahead.value, -np.inf).max(1, keepdims=True)
    gap = np.where(ahead.legal, ahead.value - best, -1e6).astype(np.float32)
    count = state.asked.shape[1]
    asked, groups = np.full((2, len(state), MAX_OPINIONS), BLANK)
    asked[:, :count], groups[:, :count] = state.asked, state.groups
    query = [
        np.log(state.weights.clip(0.003, 5)) / 2 + 1,
        np.full(len(state), count / 2),
        opinions_open(known, state),
        known.wrong_agree[state.rows] * 2 - 1,
        known.score[state.rows].mean(1) * 4 - 2,
        ahead.right[:, -MAX_OPINIONS:].max(1) * 2 - 1,
        best[:, 0].clip(-1) * 2 - 1,
    ]
    actions = [np.exp(20 * gap), ahead.right * 4 - 2, np.tanh(4 * ahead.price), ahead.legal]
    return Observation(
        state.rows, _features(query), _features(actions), asked, groups, ahead.legal, gap
    )


@dataclass(frozen=True)
class HistoryGraph:
    queries: Tensor
    responses: Tensor
    hubs: Tensor
    asked_of: Tensor  # past query -> response
    written_by: Tensor  # response -> hub
    closeness: Tensor  # the weight of each `written_by` edge


def history_graph(known: Estimates, rows: np.ndarray) -> HistoryGraph:
    score, past, closeness = known.score[rows], known.past_scores[rows], known.past_closeness[rows]
    query, near, hub = np.nonzero(~np.isnan(past))
    surprise = past[query, near, hub] - score[query, hub]
    owner, response = query * past.shape[1] + near, np.arange(len(query))
    ease = np.bincount(owner, surprise, closeness.size) / np.bincount(
        owner, None, closeness.size
    ).clip(1)

    profile = np.empty((*score.shape, PROFILE_FEATURES), np.float32)
    profile[..., 0] = 4 * (score - score.mean(1, keepdims=True))
    profile[..., 1] = np.log(known.cost[rows].clip(0.005, 20)) / 2 + 1
    profile[..., 2] = known.counts / known.counts.max() - 1
    profile[..., 3:] = known.kinds[:, None] == np.arange(len(Kind))
    return HistoryGraph(
        queries=torch.from_numpy(_features([closeness.ravel(), 2 * ease])),
        responses=torch.from_numpy(_features([2 * surprise, past[query, near, hub] - 0.5])),
        hubs=torch.from_numpy(profile).flatten(0, 1),
        asked_of=_edges(owner, response),
        written_by=_edges(response, query * score.shape[1] + hub),
        closeness=torch.from_numpy(closeness[query, near]),
    )


def workflow_edges(seen: Observation) -> dict[str, Tensor]:
    """Edges by relation. Hub h of state b is node b * H + h, and likewise for responses."""
    hubs = seen.legal.shape[1] - MAX_OPINIONS
    state, slot = np.nonzero(seen.asked >= 0)
    response = state * MAX_OPINIONS + slot
    same = (seen.groups[:, :, None] == seen.groups[:, None]) & (seen.groups[:, None] != BLANK)
    agreeing, one, other = np.nonzero(same)
    choosing, hub = np.nonzero(seen.legal[:, :hubs])
    return {
        "wrote": _edges(state * hubs + seen.asked[state, slot], response),
        "agrees": _edges(agreeing * MAX_OPINIONS + one, agreeing * MAX_OPINIONS + other),
        "answers": _edges(response, state),
        "offers": _edges(choosing * hubs + hub, choosing),
        "weighs": _edges(state, response),
        "asks": _edges(choosing, choosing * hubs + hub),
    }


def _features(columns: list[np.ndarray]) -> np.ndarray:
    return np.stack(columns, -1, dtype=np.float32)


def _edges(sources: np.ndarray, targets: np.ndarray) -> Tensor:
    return torch.from_numpy(np.array([sources, targets]))
