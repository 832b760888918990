"""From a log to estimates for any query. Fitting is in closed form and takes about a second."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from graph_agents.routing.memory import agreement
from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.memory.log import Kind, Log
from graph_agents.routing.memory.neighbours import Neighbours
from graph_agents.routing.memory.regression import Ridge, Table
from graph_agents.routing.memory.space import Space

_STUDIED = 8000  # rows whose estimates are kept to train on, which keeps training time bounded
_PRIOR_ROWS = 3
_CAUTION = 0.3  # about two thirds of a standard error, taken off a hub with few outcomes


@dataclass(frozen=True)
class Study:
    """Rows of the log, each with the estimates it would have had if it had been left out."""

    known: Estimates
    scores: np.ndarray  # [Q, H], NaN where not tried
    costs: np.ndarray
    replies: np.ndarray


@dataclass(frozen=True)
class Estimator:
    space: Space
    tables: Mapping[str, Table]
    kinds: np.ndarray
    counts: np.ndarray
    score_range: np.ndarray  # the scores that count as 0 and 1
    mean_cost: np.ndarray  # [H], in units of the best single model's
    least_cost: np.ndarray  # [H], as a share of the mean
    trust: np.ndarray  # [H, H]: turns what similar queries say into a change of score
    slopes: np.ndarray
    pair_exponents: np.ndarray

    def estimate(
        self, vectors: np.ndarray, shapes: np.ndarray, past: Neighbours | None
    ) -> Estimates:
        """With `past` this is transductive; without, it rests on the regressions alone."""
        points = self.space.points(vectors, shapes)
        distances = self.space.distances(points)
        features = self.space.features(points, distances)
        predicted = {name: table.predict(features) for name, table in self.tables.items()}
        similar = past.search(points, distances.argmin(1)) if past else self._nothing(len(points))
        return self._assemble(predicted, *similar)

    def recall(self, log: Log) -> Neighbours:
        """The log's rows, ready to be searched."""
        points = self.space.points(log.vectors, log.shapes)
        return Neighbours.of(self.space, points, _rescale(log.scores, self.score_range))

    def arrays(self) -> dict[str, np.ndarray]:
        """Everything, flat, for saving."""
        parts = {"": self, "space": self.space, **self.tables}
        return {
            f"{prefix}.{field.name}": value
            for prefix, part in parts.items()
            for field in fields(part)  # type: ignore[arg-type]
            if isinstance(value := getattr(part, field.name), np.ndarray)
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Estimator":
        parts: dict[str, dict[str, np.ndarray]] = {}
        for name, array in arrays.items():
            prefix, field = name.split(".")
            parts.setdefault(prefix, {})[field] = array
        own, space = parts.pop(""), Space(**parts.pop("space"))
        return cls(space, {name: Table(**part) for name, part in parts.items()}, **own)

    def _nothing(self, queries: int) -> tuple[np.ndarray, np.ndarray]:
        scores = np.empty((queries, 0, len(self.kinds)), np.float32)
        return scores.sum(2), scores

    def _assemble(
        self, predicted: Mapping[str, np.ndarray], closeness: np.ndarray, past_scores: np.ndarray
    ) -> Estimates:
        score = (
            predicted["score"] + _surprise(predicted["score"], closeness, past_scores) @ self.trust
        )
        doubt = (_CAUTION / np.sqrt(self.counts)).astype(np.float32)
        score = _squash(score - doubt + doubt.min())
        return Estimates(
            kinds=self.kinds,
            counts=self.counts,
            score=score,
            cost=np.maximum(predicted["cost"], self.least_cost) * self.mean_cost,
            comparable=predicted["right_agree"][:, 0] > 0.6,
            right_by_ease=agreement.right_by_ease(score[:, : len(self.slopes)], self.slopes),
            blank_if_right=predicted["blank_if_right"].clip(0.001, 0.997),
            blank_if_wrong=predicted["blank_if_wrong"].clip(0.003, 0.997),
            wrong_agree=predicted["wrong_agree"][:, 0].clip(0.02, 0.98),
            pair_exponents=self.pair_exponents,
            past_closeness=closeness,
            past_scores=past_scores,
        )


def fit_estimator(
    log: Log, kinds: np.ndarray, costs: np.ndarray, likeness: np.ndarray, transductive: bool
) -> tuple[Estimator, Study]:
    """Fit to a log in which every hub has outcomes.

    Args:
        costs: [queries, hubs] in any one unit, NaN where unknown.
        likeness: [hubs, hubs], rows summing to 1. A hub with few outcomes is expected to score
            like the hubs it resembles.
    """
    space = Space.fit(log.vectors, log.shapes)
    points = space.points(log.vectors, log.shapes)
    distances = space.distances(points)
    ridge = Ridge(space.features(points, distances), space.whitening())

    score_range = np.array([min(0, np.nanmin(log.scores)), max(1, np.nanmax(log.scores))], "f")
    scores, mean_cost = _rescale(log.scores, score_range), np.nanmean(costs, 0)
    relative_cost = costs / mean_cost.clip(1e-20)
    answering = int((kinds <= Kind.REVIEW).sum())
    fits, pair_exponents = _fit_replies(ridge, scores[:, :answering], log.replies[:, :answering])
    fits["score"] = ridge.fit_table(scores, likeness @ np.nanmean(scores, 0), _PRIOR_ROWS)
    fits["cost"] = ridge.fit_table(relative_cost, prior=1)

    best = np.where(kinds == Kind.ANSWER, fits["score"][1].mean(0), -1).argmax()
    unit = mean_cost[best] or mean_cost.max() or 1  # the best model may be free
    rows = np.random.default_rng(0).permutation(len(log))[:_STUDIED]
    left_out = {name: predicted[rows] for name, (_, predicted) in fits.items()}
    expected = _squash(left_out["score"])
    estimator = Estimator(
        space=space,
        tables={name: table for name, (table, _) in fits.items()},
        kinds=kinds,
        counts=(~np.isnan(scores)).sum(0),
        score_range=score_range,
        mean_cost=mean_cost / unit,
        least_cost=np.nanquantile(relative_cost, 0.01, axis=0).astype(np.float32),
        trust=np.zeros((len(kinds), len(kinds)), np.float32),
        slopes=agreement.fit_slopes(scores[rows, :answering], expected[:, :answering]),
        pair_exponents=pair_exponents,
    )
    similar = estimator._nothing(len(rows))
    if transductive:
        past = Neighbours(space, points, distances.argmin(1), scores)
        similar = past.search(points[rows], past.cells[rows], own=rows)
        trust = _fit_trust(_surprise(expected, *similar), scores[rows] - expected)
        estimator = replace(estimator, trust=trust)
    known = estimator._assemble(left_out, *similar)
    return estimator, Study(known, scores[rows], costs[rows] / unit, log.replies[rows])


def _fit_replies(
    ridge: Ridge, scores: np.ndarray, replies: np.ndarray
) -> tuple[dict[str, tuple[Table, np.ndarray]], np.ndarray]:
    right, wrong, speaks = scores >= 0.5, scores < 0.5, (replies >= 0).any(0)
    wrong_agree, pair_exponents = agreement.agreement_rates(replies, wrong & (replies >= 0))
    # A hub whose replies are never recorded is, to the policy, always blank.
    return {
        "blank_if_right": ridge.fit_table(agreement.blank_rates(replies, right), 1.0 - speaks),
        "blank_if_wrong": ridge.fit_table(agreement.blank_rates(replies, wrong), 1.0 - speaks),
        "right_agree": ridge.fit_table(agreement.agreement_rates(replies, right & speaks)[0], 0, 5),
        "wrong_agree": ridge.fit_table(wrong_agree, 0.5, _PRIOR_ROWS),
    }, pair_exponents


def _surprise(score: np.ndarray, closeness: np.ndarray, past_scores: np.ndarray) -> np.ndarray:
    """[Q, H]: how much better than `score` each hub did on similar queries, shrunk towards 0."""
    weights = closeness[:, :, None] * ~np.isnan(past_scores)
    gaps = np.where(weights > 0, past_scores - score[:, None], 0)
    return (weights * gaps).sum(1) / (weights.sum(1) + 1)


def _fit_trust(surprise: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """How far surprises foretold errors: for all hubs together, and for the gaps between them."""
    hubs = surprise.shape[1]
    together = np.full((hubs, hubs), 1 / hubs, np.float32)
    trust = np.zeros_like(together)
    for part in together, np.eye(hubs, dtype=np.float32) - together:
        said = np.where(np.isnan(errors), 0, surprise @ part)
        trust += part * np.clip((np.nansum(said * errors) + 0.5) / ((said**2).sum() + 5), 0, 1)
    return trust


def _rescale(scores: np.ndarray, score_range: np.ndarray) -> np.ndarray:
    return (scores - score_range[0]) / (score_range[1] - score_range[0])


def _squash(score: np.ndarray) -> np.ndarray:
    """Into (0, 1). Clipping would tie the hubs on easy queries, so the ends bend instead."""
    inner = score.clip(0.04, 0.96)
    return inner + 0.035 * np.tanh((score - inner) / 0.035)
