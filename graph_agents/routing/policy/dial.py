"""From "keep 98% of the best model's quality" to a cost weight."""

import logging
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from graph_agents.routing.memory.log import Kind
from graph_agents.routing.policy.garnet import GARNet
from graph_agents.routing.policy.replay import ScoredReplay

logger = logging.getLogger(__name__)

DEFAULT_WEIGHT = 0.05
WEIGHTS = np.geomspace(0.003, 3, 16)


@dataclass(frozen=True)
class Dial:
    """The score at each of `WEIGHTS`, as a share of the best single model's."""

    workflow: list[float]
    one_call: list[float]  # with no second opinion to catch mistakes, a weight keeps less

    @classmethod
    def measure(cls, policy: GARNet, replay: ScoredReplay) -> "Dial":
        """Replay rows under their leave-one-out estimates, so that no row vouches for itself."""
        answers = replay.known.kinds == Kind.ANSWER
        alone = replace(
            replay,
            replies=replay.replies * np.nan,
            available=np.tile(answers, (len(replay.scores), 1)),
        )
        return cls(_kept(policy, replay), _kept(policy, alone))

    def weight_for(self, quality: float, one_call: bool = False) -> float:
        """The highest weight that keeps `quality`, or else the cautious one that comes closest."""
        kept = self.one_call if one_call else self.workflow
        reached = np.flatnonzero(np.array(kept) >= quality)
        if not len(reached):
            _warn_once(quality, max(kept))
            return float(WEIGHTS[np.argmax(np.where(WEIGHTS <= DEFAULT_WEIGHT, kept, -np.inf))])
        around = slice(reached[-1], reached[-1] + 2)
        return float(np.exp(np.interp(quality, kept[around][::-1], np.log(WEIGHTS[around])[::-1])))


def _kept(policy: GARNet, replay: ScoredReplay) -> list[float]:
    rows = np.arange(len(replay.scores))
    score, _ = replay.outcome(rows[:, None], replay.sweep(policy, rows, WEIGHTS))
    best = np.where(replay.known.kinds == Kind.ANSWER, replay.scores.mean(0), -1).argmax()
    reference = replay.scores[:, best, None]
    # Quality is a promise, so it is taken one standard error below what was seen.
    # One more row, a miss, keeps a few lucky rows from passing for certainty.
    error = np.sqrt((score - reference).var(0) * len(rows) + 1) / len(rows)
    kept = score.mean(0) - error
    return (kept / max(reference.mean(), 1e-6)).tolist()


@lru_cache
def _warn_once(asked: float, most: float) -> None:
    message = "No cost weight surely keeps %.1f%% of the best model's quality: the most is %.1f%%."
    logger.warning(message, 100 * asked, 100 * most)
