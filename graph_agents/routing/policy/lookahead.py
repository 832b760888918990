"""What each action is worth if the estimates are right: expected score - weight * cost."""

from dataclasses import dataclass

import numpy as np

from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.policy.belief import outlook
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
        expected = known.score[state.rows[:, None], state.asked]
        # A reply that cannot be compared is not a failure to answer: its model's record stands.
        reply_right = np.where(np.isnan(state.replies), expected, seen.reply_right)
        right[:, :answering], right[:, hubs : hubs + count] = seen.hub_right, reply_right
        then = seen.keep_right  # after one more reply: keep the likeliest, or take a further hub's
        if count + 1 < MAX_OPINIONS:
            then = np.maximum(then, _further(seen.next_right, seen.chance, fares))
        value[:, :answering] = then.sum(1) - fares
        # Of replies that agree, the better model's wording stands.
        value[:, hubs : hubs + count] = reply_right + 1e-3 * (expected - expected.max(1)[:, None])
    elif (opening := np.flatnonzero(opinions_open(known, state) & ~state.merging)).size:
        followed = _open(known, state.rows[opening], fares[opening])
        value[opening, :answering] = np.maximum(value[opening, :answering], followed)
    return Lookahead(legal, value, right, price)


def _further(next_right: np.ndarray, chance: np.ndarray, fares: np.ndarray) -> np.ndarray:
    """The worth of taking the best further hub's answer after each outcome, times its chance."""
    worth = fares[:, :, None] * chance.reshape(len(fares), 1, -1)
    np.subtract(next_right.reshape(worth.shape), worth, out=worth)
    return worth.max(1).reshape(chance.shape)


def _open(known: Estimates, rows: np.ndarray, fares: np.ndarray) -> np.ndarray:
    """[B, M]: the first step looks three steps ahead, since a cheap model pays only as one of a
    pair whose disagreement calls in a third."""
    queries, back = np.unique(rows, return_inverse=True)  # outlooks do not depend on the weight
    count, nothing = known.answering, np.empty((len(queries), 0), int)
    start = outlook(known, queries, nothing, nothing)
    if_blank = _further(start.next_right[back], start.chance[back], fares)[:, 1].clip(0)

    first = np.tile(np.arange(count), len(queries))[:, None]
    after = outlook(known, queries.repeat(count), first, np.zeros_like(first))
    right, chance, keep_right, next_right = (
        array.reshape(len(queries), count, *array.shape[1:])
        for array in (after.reply_right, after.chance, after.keep_right, after.next_right)
    )
    third = _further(next_right.swapaxes(1, 2).copy()[back], chance[back], fares)
    second = np.maximum(keep_right[back], third).sum(2) - fares[:, None]
    second[:, range(count), range(count)] = right[back, :, 0]  # in place of asking it again: stop
    return start.chance[back, 0] * second.max(2) + if_blank - fares
