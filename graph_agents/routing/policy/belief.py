"""Who is right, given who agreed with whom, and what one more opinion would be worth.

The model: a query has a hidden ease z. At a given ease, hubs are right independently. Right
answers agree; wrong ones agree as often as they did on similar queries. At most one group of
agreeing replies is right, so a belief is a table over (z, which group, or none).

Shapes: B states, Z eases, t replies so far, M candidate hubs, O = t + 2 things a new reply can
do: join the group that reply 0..t-1 began, begin its own, or be blank.
"""

from dataclasses import dataclass

import numpy as np

from graph_agents.routing.memory.agreement import EASE_PRIOR
from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.memory.log import BLANK

_SLIP = 0.002  # the chance of what the model calls impossible, so that no evidence zeroes a belief


@dataclass(frozen=True)
class Outlook:
    """Probabilities only, so one outlook serves every cost weight."""

    reply_right: np.ndarray  # [B, t]: each reply so far is right
    hub_right: np.ndarray  # [B, M]: each hub would be right
    chance: np.ndarray  # [B, O, M]: asking a hub has this outcome
    keep_right: np.ndarray  # [B, O, M]: that outcome, and the likeliest reply is then right
    next_right: np.ndarray  # [B, further hub, O, M]: that outcome, and the further hub is right


def outlook(known: Estimates, rows: np.ndarray, asked: np.ndarray, groups: np.ndarray) -> Outlook:
    """`asked` [B, t] holds hubs; `groups` the first reply that each one agrees with, or BLANK."""
    batch, count = np.arange(len(rows)), asked.shape[1]
    belief = np.tile(EASE_PRIOR[:, None], (len(rows), 1, 1))  # [B, Z, 1]: no group, none right
    for t in range(count):
        joint = _joint(known, rows, belief, asked[:, :t], groups[:, :t], asked[:, t, None])
        belief = joint[batch, :, :, np.where(groups[:, t] == BLANK, t + 1, groups[:, t]), 0]
        belief /= belief.sum((1, 2), keepdims=True)

    everyone = np.arange(known.answering)[None]
    joint = _joint(known, rows, belief, asked, groups, everyone)
    by_ease, right = joint.sum(2), known.right_by_ease[rows]
    next_right = right.transpose(0, 2, 1) @ by_ease.reshape(len(rows), len(EASE_PRIOR), -1)
    next_right = next_right.reshape(len(rows), everyone.size, count + 2, -1)
    next_right[batch[:, None], asked] = next_right[:, everyone, :, everyone] = -1  # not asked twice

    # A blank reply cannot be compared, but it can be right: prose often is.
    cells = rows[:, None], asked
    blank_right = known.score[cells] * known.blank_if_right[cells]
    blank_right /= blank_right + (1 - known.score[cells]) * known.blank_if_wrong[cells]
    group_right = np.take_along_axis(belief.sum(1), groups, 1)
    return Outlook(
        reply_right=np.where(groups == BLANK, blank_right, group_right),
        hub_right=np.einsum("bz,bzm->bm", belief.sum(2), right),
        chance=by_ease.sum(1),
        keep_right=joint.sum(1)[:, :-1].max(1),
        next_right=next_right,
    )


def _joint(
    known: Estimates,
    rows: np.ndarray,
    belief: np.ndarray,
    asked: np.ndarray,
    groups: np.ndarray,
    candidates: np.ndarray,
) -> np.ndarray:
    """[B, Z, t + 2, O, M]: P(ease, the right group afterwards or none, outcome) per candidate."""
    t, cells = asked.shape[1], (rows[:, None], candidates)
    right = known.right_by_ease[rows[:, None], :, candidates].transpose(0, 2, 1)
    blank_right = right * known.blank_if_right[cells][:, None]
    blank_wrong = (1 - right) * known.blank_if_wrong[cells][:, None]

    # A wrong answer joins a wrong group as readily as it would that group's closest member.
    members = groups[:, None] == np.arange(t)[:, None]  # [B, group, reply]
    pairs = known.pair_exponents[asked[:, :, None], candidates[:, None]]  # [B, reply, M]
    exponent = (members[..., None] * pairs[:, None]).max(2, initial=0)
    pull = -np.log1p(-known.wrong_agree[rows])[:, None, None] * exponent
    pull = pull[:, None] * (1 - np.eye(t + 1, t, dtype=np.float32))[:, :, None]  # not the right one
    total = pull.sum(2, keepdims=True)
    alone = np.exp(-total)
    if_wrong = np.concatenate([(1 - alone) * pull / (total + 1e-9), alone], 2)  # [B, t+1, t+1, M]

    # Before the reply the cases are groups 0..t-1 and none; after it, group t comes between.
    before = np.r_[:t, t + 1]
    joint = np.zeros((len(rows), len(EASE_PRIOR), t + 2, t + 2, right.shape[2]), np.float32)
    wrong = (1 - right - blank_wrong)[:, :, None, None] * if_wrong[:, None]
    joint[:, :, before, :-1] = belief[..., None, None] * (wrong + _SLIP / (t + 1))
    joint[:, :, before, -1] = belief[..., None] * (blank_right + blank_wrong)[:, :, None]
    own = np.arange(t + 1)  # a right answer joins the right group, or begins it
    joint[:, :, own, own] += belief[..., None] * (right - blank_right)[:, :, None]
    return joint / (1 + _SLIP)
