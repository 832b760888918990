"""Cost-quality curves on held-out queries, their summaries, and paired intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

WEIGHTS = np.geomspace(0.003, 3, 24)
RESAMPLES = 1000


@dataclass(frozen=True)
class Played:
    """What a method scored and paid, [queries, weights], counting every call it made."""

    scores: np.ndarray
    costs: np.ndarray

    def take(self, rows: np.ndarray) -> "Played":
        return Played(self.scores[rows], self.costs[rows])


# From mean scores and costs [samples, weights], and the best model's [samples, 1], to [samples].
Summary = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def cost_to_keep(quality: float) -> Summary:
    """The least cost, as a share of the best model's, at which `quality` of its score is kept.

    Two weights may be mixed, and so may the best model itself. The weight is read off the curve,
    which flatters every method alike.
    """

    def summary(*means: np.ndarray) -> np.ndarray:
        score, cost, best_score, best_cost = means
        spare = np.hstack([score, best_score]) - quality * best_score
        cost = np.hstack([cost, best_cost]) / best_cost.clip(1e-12)
        above, below = spare[:, :, None], np.minimum(spare, 0)[:, None]
        share = above / (above - below + 1e-12)  # of the cheaper point, in a mix that just reaches
        mixed = share * cost[:, None] + (1 - share) * cost[:, :, None]
        return np.minimum(
            np.where(above >= 0, mixed, np.inf).min((1, 2)),
            np.where(spare >= 0, cost, np.inf).min(1),
        )

    return summary


def peak_score(score: np.ndarray, *_: np.ndarray) -> np.ndarray:
    """The score at the lowest weight, so that no luck is picked from the curve."""
    return score[:, 0]


def mean_return(score: np.ndarray, cost: np.ndarray, _: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """score - weight * cost over the whole curve: the least noisy summary of it."""
    return (score - WEIGHTS * cost / unit.clip(1e-12)).mean(1)


class Bootstrap:
    """All methods share the same resamples of the queries, so differences are paired."""

    def __init__(self, best: Played, seed: int = 0) -> None:
        count = len(best.scores)
        draws = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        self._weights = np.vstack([np.ones(count), draws]) / count
        self._best = self._weights @ best.scores[:, :1], self._weights @ best.costs[:, :1]

    def samples(self, summary: Summary, runs: Sequence[Played]) -> np.ndarray:
        """The summary averaged over `runs`: first on the queries as they are, then on resamples."""
        means = ((self._weights @ run.scores, self._weights @ run.costs) for run in runs)
        return np.mean([summary(score, cost, *self._best) for score, cost in means], 0)


def interval(samples: np.ndarray) -> dict[str, float]:
    """A value with its 95% interval."""
    low, high = np.quantile(samples[1:], [0.025, 0.975])
    return {"value": float(samples[0]), "low": float(low), "high": float(high)}
