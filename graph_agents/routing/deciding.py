"""One decision for one live query: by the policy where it has evidence, else by default."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from graph_agents.routing.learned import Learned
from graph_agents.routing.memory.log import Hub
from graph_agents.routing.policy.graphs import observe
from graph_agents.routing.policy.process import State, kinds_open
from graph_agents.routing.pool import Pool
from graph_agents.routing.trace import Decision
from graph_agents.vectors.embedding import Embedder


@dataclass(frozen=True)
class Situation:
    """The live form of the decision process's `State`."""

    query: str
    cost_weight: float
    allowed: Sequence[Hub]
    may_compare: bool = False
    merging: bool = False
    asked: Sequence[Hub] = ()
    replies: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))

    def take(self, hub: Hub, reason: str, trained: bool = False) -> Decision:
        return Decision(
            query=self.query,
            role=hub.role,
            model=hub.model,
            reason=reason,
            cost_weight=self.cost_weight,
            trained=trained,
        )


def open_hubs(pool: Pool, now: Situation) -> list[Hub]:
    kinds = kinds_open(len(now.asked), now.merging)
    return [hub for hub in now.allowed if pool.kind(hub) in kinds]


def at_random(pool: Pool, now: Situation, share: float) -> Decision | None:
    """For that share of queries, any open first step. The text seeds it, so runs repeat."""
    chance, steps = random.Random(ascii(now.query)), open_hubs(pool, now)
    if steps and not now.asked and chance.random() < share:
        return now.take(chance.choices(steps, k=2)[now.merging], "Picked at random, to learn from.")
    return None


def decide(
    pool: Pool, learned: Learned | None, embedder: Embedder, now: Situation
) -> Decision | int | None:
    """The next step; or which reply to stop with; or None if no step is open and none was taken."""
    steps = open_hubs(pool, now)
    if now.asked and not (learned and set(now.asked) <= set(learned.hubs)):
        return len(now.asked) - 1
    if learned and (now.asked or set(steps) & set(learned.hubs)):
        return _by_policy(learned, embedder, now)
    if not steps:
        return None
    why = (
        "No backbone that can take this step has outcomes" if learned else "The router is untrained"
    )
    first = "default" if steps[0].model == pool.default else "dearest"
    return now.take(steps[0], f"{why}, so it takes the {first} one available.")


def _by_policy(learned: Learned, embedder: Embedder, now: Situation) -> Decision | int:
    known = learned.estimate_one(now.query, embedder)
    state = State(
        rows=np.zeros(1, int),
        weights=np.array([now.cost_weight], np.float32),
        allowed=np.array([[hub in now.allowed for hub in learned.hubs]]),
        may_compare=np.array([now.may_compare]),
        merging=np.array([now.merging]),
        asked=np.array([[learned.hubs.index(hub) for hub in now.asked]], int),
        replies=now.replies[None],
    )
    action = int(learned.policy.worth(known, observe(known, state))[0].argmax())
    if action >= len(learned.hubs):
        return action - len(learned.hubs)
    score, cost = known.score[0, action], known.cost[0, action]
    reason = f"Expected score {score:.2f}, at {cost:.0%} of the best model's mean cost."
    if len(now.asked) == 1:
        reason = f"A second opinion. {reason}"
    elif now.asked:
        reason = (
            f"The replies {'agree, but weakly' if np.ptp(now.replies) == 0 else 'differ'}. {reason}"
        )
    return now.take(learned.hubs[action], reason, trained=True)
