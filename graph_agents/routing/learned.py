"""What a trained router knows: its estimates, its policy and its dial. Never changed in place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.memory.estimator import Estimator, fit_estimator
from graph_agents.routing.memory.log import Hub, Kind, Log, describe
from graph_agents.routing.memory.neighbours import Neighbours
from graph_agents.routing.policy.dial import Dial
from graph_agents.routing.policy.garnet import GARNet, new_garnet
from graph_agents.routing.policy.replay import ScoredReplay
from graph_agents.routing.policy.training import Training, train_policy
from graph_agents.routing.pool import Pool
from graph_agents.vectors.embedding import Embedder

FEWEST_OUTCOMES = 5  # a hub with fewer is not chosen while another will do
_GROWTH = 1.2  # estimates are refitted when a hub has this many times the outcomes it had
_QUERIES_IN_FLIGHT = 512


@dataclass(frozen=True)
class Learned:
    hubs: list[Hub]
    estimator: Estimator
    policy: GARNet
    dial: Callable[[], Dial]  # measuring it takes seconds, so that waits until it is wanted
    past: Neighbours | None  # None when inductive
    _recent: dict[str, Estimates] = field(default_factory=dict, init=False, repr=False)

    def estimate(self, texts: Sequence[str], embedder: Embedder) -> Estimates:
        return self.estimator.estimate(*describe(texts, embedder), self.past)

    def estimate_one(self, text: str, embedder: Embedder) -> Estimates:
        """Remembered for a while, so that a query's later steps embed nothing."""
        if (known := self._recent.get(text)) is None:
            if len(self._recent) >= _QUERIES_IN_FLIGHT:
                self._recent.clear()
            known = self._recent[text] = self.estimate([text], embedder)
        return known

    def recalling(self, log: Log) -> "Learned":
        """The same, with the log's rows among the past queries that it consults."""
        if not len(log := log.over(self.hubs)):
            return self
        new = self.estimator.recall(log)
        return replace(self, past=self.past + new if self.past else new)

    def to_saved(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        settings = {"hubs": self.hubs, "dial": asdict(self.dial()), "typed": self.policy.typed}
        weights = {f"policy/{name}": t.numpy() for name, t in self.policy.state_dict().items()}
        return settings, self.estimator.arrays() | weights

    @classmethod
    def from_saved(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Learned":
        policy = new_garnet(typed=settings["typed"])
        policy.load_state_dict(
            {n: torch.tensor(arrays.pop(f"policy/{n}")) for n in policy.state_dict()}
        )
        hubs = [Hub(*hub) for hub in settings["hubs"]]
        return cls(
            hubs, Estimator.from_arrays(arrays), policy, partial(Dial, **settings["dial"]), None
        )


def learn(
    pool: Pool, log: Log, embedder: Embedder, transductive: bool, policy: GARNet | Training
) -> Learned | None:
    """Fit estimates and the dial. Given a policy, keep it; given options, train one.

    Returns None while too little is known to prefer anything to the default backbone.
    """
    hubs = [hub for hub, count in log.counts().items() if count >= FEWEST_OUTCOMES]
    answering = {hub.model for hub in hubs if pool.kind(hub) == Kind.ANSWER}
    if not answering or pool.default not in (None, *answering):
        return None
    log, kinds = log.over(hubs), np.array([pool.kind(hub) for hub in hubs])
    likeness = pool.likeness(hubs, embedder)
    estimator, study = fit_estimator(log, kinds, pool.costs(log), likeness, transductive)
    replay = ScoredReplay.of(study)
    if isinstance(policy, Training):
        policy, _ = train_policy(replay, policy)
    learned = Learned(hubs, estimator, policy, cache(partial(Dial.measure, policy, replay)), None)
    return learned.recalling(log) if transductive else learned


def has_outgrown(learned: Learned | None, counts: Mapping[Hub, int]) -> bool:
    """Whether hubs now have enough more outcomes than at the last fit to fit again."""
    fitted = dict(zip(learned.hubs, learned.estimator.counts, strict=True)) if learned else {}
    return any(n >= max(FEWEST_OUTCOMES, _GROWTH * fitted.get(h, 0)) for h, n in counts.items())
