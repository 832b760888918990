"""The plain routers that ours is measured against.

Each picks its setting on validation, is refitted on training and validation together, and
estimates cost query by query wherever it estimates scores that way.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge

from graph_agents.evaluation.router_curves import WEIGHTS, Played
from graph_agents.routing.memory.log import Log
from graph_agents.vectors.index import ExactIndex

BEST_MODEL = "best single model"


@dataclass(frozen=True)
class Part:
    """Some rows of a log, with their costs in units of the best model's mean."""

    log: Log
    costs: np.ndarray

    def take(self, rows: np.ndarray) -> "Part":
        return Part(self.log.take(rows), self.costs[rows])

    def choosing(self, columns: np.ndarray) -> Played:
        """One call for each query and weight; `columns` broadcasts to [queries, weights]."""
        cells = (
            np.arange(len(self.log))[:, None],
            np.broadcast_to(columns, (len(self.log), len(WEIGHTS))),
        )
        return Played(self.log.scores[cells], self.costs[cells])

    def following(self, scores: np.ndarray, costs: np.ndarray) -> Played:
        """The model with the best score - weight * cost, given [queries, models] of each."""
        return self.choosing((scores[..., None] - WEIGHTS * costs[..., None]).argmax(-2))


Estimate = Callable[[Part, np.ndarray, float], tuple[np.ndarray, np.ndarray]]


def baselines(train: Part, validation: Part, both: Part, test: Part) -> dict[str, Played]:
    scores, costs = np.nanmean(both.log.scores, 0), np.nanmean(both.costs, 0)

    def tuned(estimate: Estimate, settings: Sequence[float]) -> Played:
        def worth(setting: float) -> float:
            played = validation.following(*estimate(train, validation.log.vectors, setting))
            return float(np.nanmean(played.scores - WEIGHTS * played.costs))

        return test.following(*estimate(both, test.log.vectors, max(settings, key=worth)))

    found = {
        BEST_MODEL: test.choosing(scores.argmax()),
        "random mix": test.following(scores, costs),
        "nearest neighbours": tuned(_nearest_neighbours, (10, 25, 50, 100, 200, 400)),
        "logistic regression": tuned(_logistic_regression, (0.1, 0.3, 1, 3)),
        "k-means": tuned(_k_means, (4, 8, 16, 32, 64)),
    }
    if ((both.log.replies >= 0).sum(1) > 1).any():
        found["agreement cascade"] = _cascade(both, test)
    return found


def _means(values: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """Along the last axis but one; the overall mean where a model has no outcome there."""
    counts = (~np.isnan(values)).sum(-2)
    return np.where(counts > 0, np.nansum(values, -2) / counts.clip(1), np.nanmean(overall, 0))


def _nearest_neighbours(
    known: Part, vectors: np.ndarray, k: float
) -> tuple[np.ndarray, np.ndarray]:
    rows = ExactIndex(known.log.vectors).search(vectors, int(k)).rows
    return _means(known.log.scores[rows], known.log.scores), _means(known.costs[rows], known.costs)


def _k_means(known: Part, vectors: np.ndarray, k: float) -> tuple[np.ndarray, np.ndarray]:
    search = KMeans(min(int(k), len(known.log)), n_init=1, max_iter=30, random_state=0)
    labels = search.fit_predict(known.log.vectors)
    scores, costs = (
        np.array([_means(values[labels == c], values) for c in range(search.n_clusters)])
        for values in (known.log.scores, known.costs)
    )
    nearest = search.predict(vectors)
    return scores[nearest], costs[nearest]


def _logistic_regression(
    known: Part, vectors: np.ndarray, c: float
) -> tuple[np.ndarray, np.ndarray]:
    scores, costs = [], []
    for score, cost in zip(known.log.scores.T, known.costs.T, strict=True):
        tried = ~np.isnan(score)
        seen, right = known.log.vectors[tried], score[tried] > np.nanmax(known.log.scores) / 2
        costs.append(Ridge(1 / c).fit(seen, cost[tried]).predict(vectors).clip(np.nanmin(cost)))
        if 0 < right.mean() < 1:
            scores.append(LogisticRegression(C=c).fit(seen, right).predict_proba(vectors)[:, 1])
        else:
            scores.append(np.full(len(vectors), right.mean()))
    return np.transpose(scores), np.transpose(costs)


def _cascade(known: Part, test: Part) -> Played:
    """Ask two models; if they differ, ask a third. Each weight has one plan, or a single model."""
    models = range(len(known.log.hubs))
    plans = [(m, m, m) for m in models]
    plans += [(a, b, c) for a, b in combinations(models, 2) for c in models]

    def play(part: Part, a: int, b: int, c: int) -> np.ndarray:
        scores, replies, costs = part.log.scores, part.log.replies, part.costs
        agree = (replies[:, a] == replies[:, b]) & (replies[:, a] >= 0)
        paid = costs[:, list({a, b})].sum(1) + np.where(agree | (c in (a, b)), 0, costs[:, c])
        return np.array([np.where(agree, scores[:, a], scores[:, c]), paid])

    tried = ~np.isnan(known.log.scores)
    plans = [plan for plan in plans if tried[:, plan].all(1).any()]
    means = np.array([play(known, *plan)[:, tried[:, plan].all(1)].mean(1) for plan in plans])
    chosen = (means[:, :1] - WEIGHTS * means[:, 1:]).argmax(0)
    return Played(*np.stack([play(test, *plans[index]) for index in chosen], 2))
