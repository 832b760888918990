"""What each action is worth if the estimates are right: expected score - weight * cost."""

from dataclasses import dataclass

import numpy as np

from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.policy.belief import Outlook, outlook
from graph_agents.routing.policy.process import MAX_OPINIONS, State, legal_actions, opinions_open

CALL_PENALTY = 0.0005  # a call takes time, so even a free one must promise something
_BARRED = np.float32(1e6)  # the price of a step that may not be taken; infinity would breed NaN


@dataclass(frozen=True)
class Lookahead:
    """Each array is [B, H + MAX_OPINIONS], by action."""

    legal: np.ndarray
    value: np.ndarray
    right: np.ndarray  # the chance that the hub, or the reply, is right
    price: np.ndarray  # weight * cost


def look_ahead(known: Estimates, state: State) -> Lookahead:
    legal = legal_actions(known, state)
    hubs, answering, count = len(known.kinds), known.answering, state.asked.shape[1]
    right, price = np.zeros((2, *legal.shape), np.float32)
    right[:, :hubs] = known.score[state.rows]
    price[:, :hubs] = state.weights[:, None] * known.cost[state.rows] + CALL_PENALTY
    value = right - price

    # A review may follow the first step though it cannot be that step, so bars come from `allowed`.
    fares = np.where(state.allowed[:, :answering], price[:, :answering], _BARRED)
    if count:
        seen = outlook(known, state.rows, state.asked, state.groups)
        np.put_along_axis(fares, state.asked, _BARRED, 1)
        right[:, :answering], right[:, hubs : hubs + count] = seen.hub_right, seen.reply_right
        value[:, :answering] = _ask(seen, fares, may_go_on=count + 1 < MAX_OPINIONS)
        # Of replies that agree, the better model's wording stands.
        better = 1e-3 * known.score[state.rows[:, None], state.asked]
        value[:, hubs : hubs + count] = seen.reply_right + better - better.max(1, keepdims=True)
    elif (opening := np.flatnonzero(opinions_open(known, state) & ~state.merging)).size:
        followed = _open(known, state.rows[opening], fares[opening])
        value[opening, :answering] = np.maximum(value[opening, :answering], followed)
    return Lookahead(legal, value, right, price)


def _ask(seen: Outlook, fares: np.ndarray, may_go_on: bool) -> np.ndarray:
    """[B, M]: ask a hub, then keep the likeliest reply or else take a further hub's."""
    best = seen.keep_right
    if may_go_on:
        best = np.maximum(best, _further(seen, fares))
    return best.sum(1) - fares


def _further(seen: Outlook, fares: np.ndarray) -> np.ndarray:
    """[B, O, M]: the worth of the best further hub after each outcome, times its chance."""
    others = fares[:, :, None] + _BARRED * np.eye(fares.shape[1], dtype=np.float32)
    # The further hub leads the axes: a maximum over whole slabs is several times faster.
    worth = seen.next_right - seen.chance[:, None] * others[:, :, None]
    return worth.max(1)


def _open(known: Estimates, rows: np.ndarray, fares: np.ndarray) -> np.ndarray:
    """[B, M]: the first step looks three steps ahead, since a cheap model pays only as one of a
    pair whose disagreement calls in a third."""
    queries, back = np.unique(rows, return_inverse=True)  # outlooks do not depend on the weight
    count, nothing = known.answering, np.empty((len(queries), 0), int)
    start = outlook(known, queries, nothing, nothing).take(back)
    answered, if_blank = start.chance[:, 0], _further(start, fares)[:, 1].clip(0)

    first = np.tile(np.arange(count), len(queries))[:, None]
    after = outlook(known, queries.repeat(count), first, np.zeros_like(first))
    after = after.take((back[:, None] * count + np.arange(count)).ravel())
    rest = (fares[:, None] + _BARRED * np.eye(count, dtype=np.float32)).reshape(-1, count)
    if_answered = np.maximum(after.reply_right[:, 0], _ask(after, rest, may_go_on=True).max(1))
    return answered * if_answered.reshape(-1, count) + if_blank - fares
