"""From "keep 98% of the best model's quality" to a cost weight."""

import logging
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from graph_agents.routing.memory.log import Kind
from graph_agents.routing.policy.garnet import GARNet
from graph_agents.routing.policy.replay import ScoredReplay

logger = logging.getLogger(__name__)

WEIGHTS = np.geomspace(0.003, 3, 16)
_ROWS = 4000


@dataclass(frozen=True)
class Dial:
    """The score at each of `WEIGHTS`, as a share of the best single model's."""

    quality: list[float]

    @classmethod
    def measure(cls, policy: GARNet, replay: ScoredReplay) -> "Dial":
        """Replay rows under their leave-one-out estimates, so that no row vouches for itself."""
        rows = np.arange(len(replay.scores))[:_ROWS]
        score, _ = replay.outcome(rows[:, None], replay.sweep(policy, rows, WEIGHTS))
        best = np.where(replay.known.kinds == Kind.ANSWER, replay.scores.mean(0), -1).argmax()
        reference = max(replay.scores[rows, best].mean(), 1e-6)
        return cls((score.mean(0) / reference).tolist())

    def weight_for(self, quality: float) -> float:
        """The highest weight that keeps `quality`, or else the one that comes closest."""
        reached = np.flatnonzero(np.array(self.quality) >= quality)
        if not len(reached):
            _warn_once(quality, max(self.quality))
            return float(WEIGHTS[np.argmax(self.quality)])
        last = reached[-1]
        around = slice(last, last + 2)
        logs = np.interp(quality, self.quality[around][::-1], np.log(WEIGHTS[around])[::-1])
        return float(np.exp(logs))


@lru_cache
def _warn_once(asked: float, most: float) -> None:
    message = "No cost weight keeps %.1f%% of the best model's quality: the most is %.1f%%."
    logger.warning(message, 100 * asked, 100 * most)
