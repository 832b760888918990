"""The small linear fits behind the evidence. `shares` is (nodes, classes), rows summing to 1."""

import numpy as np
from scipy import optimize, sparse, special

_SHRINKAGE = 1000  # as if this many further nodes had shown no correlation between dimensions
_RIDGE_STEPS = 12
_PSEUDO_COUNT = 5


class Centroids:
    """Scores closeness to each class's centroid, as a linear discriminant.

    With few labels this is plain closeness; with many it discounts the directions in which every
    class varies.
    """

    def __init__(self, vectors: np.ndarray, shares: np.ndarray) -> None:
        shares = shares * vectors.any(axis=1, keepdims=True)
        sizes, dimensions = shares.sum(axis=0), vectors.shape[1]
        centroids = shares.T @ vectors / (sizes[:, None] + 0.5)
        products = vectors.T @ vectors
        scatter = products - (centroids.T * sizes) @ centroids
        scatter[np.diag_indices(dimensions)] += _SHRINKAGE / dimensions
        precision = np.linalg.inv(scatter / (sizes.sum() + _SHRINKAGE))
        self._weights = precision @ centroids.T
        self._offsets = -0.5 * (centroids.T * self._weights).sum(axis=0)
        self._own_pull = (precision * products).sum() / sizes.sum().clip(1) / (sizes + 0.5)

    def scores(self, vectors: np.ndarray, own_shares: np.ndarray) -> np.ndarray:
        """A node that was fitted drew its classes towards itself; that much is taken off."""
        scores = vectors @ self._weights + self._offsets - own_shares * self._own_pull
        return scores * vectors.any(axis=1, keepdims=True)


def ridge(words: sparse.csr_array, shares: np.ndarray, penalty: float) -> np.ndarray:
    """Ridge regression by conjugate gradients, every class at once: scipy does one at a time."""
    residual = shares - shares.sum(axis=0) / max(len(shares), 1)
    solution, direction = np.zeros_like(residual), residual.copy()
    error = (residual**2).sum(axis=0) + 1e-20
    for _ in range(_RIDGE_STEPS):
        image = words @ (words.T @ direction) + penalty * direction
        step = error / ((direction * image).sum(axis=0) + 1e-12)
        solution += step * direction
        residual -= step * image
        before, error = error, (residual**2).sum(axis=0) + 1e-20
        direction = residual + error / before * direction
    return words.T @ solution


def affinity(counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """(things, classes): how much more often than others each class meets each thing, as a log."""
    met = shares.T @ counts
    usual = (met.sum(axis=0) + 1) / (met.sum() + met.shape[1])
    rate = (met + _PSEUDO_COUNT * usual) / (met.sum(axis=1, keepdims=True) + _PSEUDO_COUNT)
    return np.log(rate / usual).T


def source_weights(
    scores: np.ndarray, truth: np.ndarray, start: np.ndarray, firmness: float
) -> np.ndarray:
    """The weights under which the sources' summed scores make the true classes likeliest.

    No weight is negative, and each is drawn towards `start`, which is what decides when labels
    are few. Maximising likelihood is also what calibrates the confidence.

    Args:
        scores: (nodes, classes, sources).
    """
    nodes = np.arange(len(truth))
    flat = scores.reshape(-1, len(start))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        summed = (flat @ weights.astype(flat.dtype)).reshape(scores.shape[:2])
        logs = special.log_softmax(summed, axis=1)
        slope = np.exp(logs)
        slope[nodes, truth] -= 1
        moved = weights - start
        value = -logs[nodes, truth].sum(dtype=float) + firmness / 2 * moved @ moved
        return value / len(truth), (slope.ravel() @ flat + firmness * moved) / len(truth)

    bounds = [(0, None)] * len(start)
    fit = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)
    return np.asarray(fit.x, np.float32)
