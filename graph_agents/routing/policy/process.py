"""The decision process for one query, in batches: its states, its actions and its masks.

With H hubs, action h < H takes the step of hub h, and action H + i stops with reply i as the
answer. A sub-query is a query of its own, so a workflow is a tree of these processes.
"""

from dataclasses import dataclass, fields

import numpy as np

from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.memory.log import BLANK, Kind

MAX_OPINIONS = 4  # replies to one query


@dataclass(frozen=True)
class State:
    """B queries that have each had t replies. Nothing here is a score or a gold answer."""

    rows: np.ndarray  # [B]: which query of the estimates
    weights: np.ndarray  # [B]: the cost weight
    allowed: np.ndarray  # [B, H]: the hub can take the request, within the budget
    may_compare: np.ndarray  # [B]: the caller is able to ask a second opinion
    merging: np.ndarray  # [B]: the query was split, and its sub-queries are answered
    asked: np.ndarray  # [B, t]: hubs
    replies: np.ndarray  # [B, t]: equal where they agree; BLANK; NaN if they cannot be compared

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, index: np.ndarray) -> "State":
        return State(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def groups(self) -> np.ndarray:
        """[B, t]: the first reply that each one agrees with, or BLANK."""
        if not self.asked.size:
            return self.asked
        first = (self.replies[:, :, None] == self.replies[:, None]).argmax(2)
        return np.where(self.replies >= 0, first, BLANK)


def kinds_open(replies: int, merging: bool) -> tuple[Kind, ...]:
    """The kinds of step that may come next. This is what keeps a workflow valid and finite."""
    if merging:
        return (Kind.MERGE,)
    if not replies:
        return Kind.ANSWER, Kind.SPLIT
    return (Kind.ANSWER, Kind.REVIEW) if replies < MAX_OPINIONS else ()


def opinions_open(known: Estimates, state: State) -> np.ndarray:
    """[B]: whether a reply can be checked against another."""
    return state.may_compare & known.comparable[state.rows] & ~np.isnan(state.replies).any(1)


def legal_actions(known: Estimates, state: State) -> np.ndarray:
    """[B, H + MAX_OPINIONS]"""
    count = state.asked.shape[1]
    is_open = np.zeros((2, len(Kind)), bool)
    for merging in (False, True):
        is_open[int(merging), list(kinds_open(count, merging))] = True
    steps = state.allowed & is_open[:, known.kinds][state.merging.astype(int)]
    if count:
        steps &= opinions_open(known, state)[:, None]
        np.put_along_axis(steps, state.asked, False, 1)
    return np.hstack([steps, np.tile(np.arange(MAX_OPINIONS) < count, (len(state), 1))])
