"""Ridge regression from a query to a table with one column per hub, and holes anywhere.

Every fit also returns each row's leave-one-out prediction. The policy trains on those, so what
it learns about trusting an estimate holds for queries that the regression never saw.
"""

from dataclasses import dataclass

import numpy as np

_PENALTIES = (1e5, 256, 64, 32, 16, 8, 4, 2, 1, 0.5, 0.2, 0.05)


@dataclass(frozen=True)
class Table:
    """prediction = common + own / coverage, each linear in the features."""

    weights: np.ndarray  # [features + 1, 3 * columns]; the last row is the intercept
    share: np.ndarray  # [columns]: the share of rows in which the column is filled

    def predict(self, features: np.ndarray) -> np.ndarray:
        return _combine(features @ self.weights[:-1] + self.weights[-1], self.share)


class Ridge:
    """One eigendecomposition of the features serves every target and every penalty."""

    def __init__(self, features: np.ndarray, whitening: np.ndarray) -> None:
        self._mean = features.mean(0)
        white = (features - self._mean) @ whitening
        values, vectors = np.linalg.eigh((white.T @ white).astype(float))
        self._basis = whitening @ vectors.astype(np.float32)
        self._rows = white @ vectors.astype(np.float32)
        self._shrink = (1 / (values.clip(0) + np.array(_PENALTIES)[:, None])).astype(np.float32)
        self._leverage = self._shrink @ (self._rows**2).T + 1 / (len(features) + 1)

    def fit_table(
        self, targets: np.ndarray, prior: np.ndarray | float, prior_rows: float = 1
    ) -> tuple[Table, np.ndarray]:
        """Fit `targets` [rows, columns], NaN where unknown. Column means shrink to `prior`."""
        known = ~np.isnan(targets)
        counts = known.sum(0)
        share = (counts.clip(1) / len(targets)).astype(np.float32)

        # A hard query is hard for every hub. Taking that out first lets all columns share one
        # estimate of it, and keeps a hub that met only easy queries from looking strong.
        common = np.zeros((len(targets), 1), np.float32)
        for _ in range(1 if known.all() else 4):
            mean = (np.nansum(targets - common, 0) + prior_rows * prior) / (counts + prior_rows)
            rest = np.nan_to_num(targets - mean).sum(1) / known.sum(1).clip(1)
            common_weights, common = self._fit(rest[:, None])

        # Hubs differ along a few directions; the others hold noise. Each gets its own penalty.
        rest = np.nan_to_num(targets - mean - common)
        rest -= known * rest.sum(0) / counts.clip(1)
        directions = np.linalg.eigh(rest.T @ rest)[1]
        own_weights, own = self._fit(rest @ directions)

        coverage_weights, coverage = self._fit(known)
        weights = np.hstack(
            [np.tile(common_weights, len(mean)), own_weights @ directions.T, coverage_weights]
        )
        weights[-1, : len(mean)] += mean
        left_out = np.hstack([common + mean, own @ directions.T, coverage])
        return Table(weights.astype(np.float32), share), _combine(left_out, share)

    def _fit(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Weights and leave-one-out predictions, with each column at its best penalty."""
        mean = targets.mean(0, dtype=np.float32)
        centred = targets.astype(np.float32) - mean
        candidates = self._shrink[:, :, None] * (self._rows.T @ centred)  # [penalty, feature, col]
        fitted = np.tensordot(candidates, self._rows, (1, 1))  # [penalty, column, row]
        errors = (centred.T - fitted) / (1 - self._leverage[:, None]).clip(1e-3)
        best, columns = (errors**2).sum(2).argmin(0), np.arange(len(mean))
        weights = self._basis @ candidates[best, :, columns].T
        left_out = centred - errors[best, columns].T + mean
        return np.vstack([weights, mean - self._mean @ weights]), left_out


def _combine(outputs: np.ndarray, share: np.ndarray) -> np.ndarray:
    # Holes were fitted as zeros, which scales `own` by how often the column is filled nearby.
    common, own, coverage = outputs.reshape(len(outputs), 3, -1).transpose(1, 0, 2)
    return (common + own / np.maximum(coverage, share.clip(0.1))).astype(np.float32)
