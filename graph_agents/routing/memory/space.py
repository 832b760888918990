"""The space in which queries are compared: their meaning, and their shape on the page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

LANDMARKS = 512
_SAMPLE = 8192
_SHAPE_WEIGHT = 0.15  # of one standardised count, beside an embedding of unit spread
_COUNTED = [re.compile(p) for p in (r"\d+", r"\d", r"\n", r"[^\w\s.,?']", r"[.,?]", r"[A-Z]")]
SHAPE_SIZE = 1 + len(_COUNTED)


def shapes_of(texts: Sequence[str]) -> np.ndarray:
    """Length, then counts of numbers, lines and marks: embeddings miss these, and cost follows."""
    counts = [[len(text), *(len(p.findall(text)) for p in _COUNTED)] for text in texts]
    return np.array(counts, np.float32).reshape(len(texts), SHAPE_SIZE)


def squared_norms(points: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", points, points)


def squared_distances(a: np.ndarray, b: np.ndarray, b_norms: np.ndarray) -> np.ndarray:
    """[len(a), len(b)]. For one query, the norms of `b` would take as long as all the rest."""
    return squared_norms(a)[:, None] + b_norms - 2 * (a @ b.T)


@dataclass(frozen=True)
class Space:
    """Centred and scaled on a log, so that the same kernel suits any embedding model."""

    centre: np.ndarray
    scale: np.ndarray
    shape_range: np.ndarray  # [2, SHAPE_SIZE]: a linear fit must not be stretched past its data
    landmarks: np.ndarray  # [L, dimensions]: k-means centres

    @classmethod
    def fit(cls, vectors: np.ndarray, shapes: np.ndarray) -> "Space":
        sample = np.random.default_rng(0).permutation(len(vectors))[:_SAMPLE]
        raw = _join(vectors[sample], shapes[sample])
        width = vectors.shape[1]
        spread = raw.std(0)
        scale = _SHAPE_WEIGHT / spread.clip(0.1)
        scale[:width] = 1 / np.linalg.norm(spread[:width]).clip(0.1)
        scale[-1] = _SHAPE_WEIGHT / max(spread[-1], 10)
        landmarks = _k_means((raw - raw.mean(0)) * scale)
        return cls(raw.mean(0), scale, np.stack([shapes.min(0), shapes.max(0)]), landmarks)

    def points(self, vectors: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        return (_join(vectors, shapes.clip(*self.shape_range)) - self.centre) * self.scale

    def distances(self, points: np.ndarray) -> np.ndarray:
        """[points, L]: the squared distance to each landmark."""
        return squared_distances(points, self.landmarks, self._norms)

    @cached_property
    def _norms(self) -> np.ndarray:
        return squared_norms(self.landmarks)

    def features(self, points: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """What regressions read: the closeness to each landmark, then the shape itself."""
        return np.concatenate([_kernel(distances), points[:, -SHAPE_SIZE - 1 :]], 1)

    @cached_property
    def nearby_landmarks(self) -> np.ndarray:
        """[L, L]: for each landmark, all of them from nearest to farthest."""
        return self.distances(self.landmarks).argsort(1)

    def whitening(self) -> np.ndarray:
        """The map on features under which plain ridge is kernel ridge (the Nystrom method)."""
        count = len(self.landmarks)
        values, vectors = np.linalg.eigh(_kernel(self.distances(self.landmarks)).astype(float))
        result = np.eye(count + SHAPE_SIZE + 1)
        result[:count, :count] = vectors / np.sqrt(values.clip(1e-3))
        result[-1, -1] = 4  # cost is close to linear in length, so length is hardly penalised
        return result.astype(np.float32)


def _join(vectors: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    return np.concatenate([vectors, np.log1p(shapes), shapes[:, :1]], 1)


def _kernel(distances: np.ndarray) -> np.ndarray:
    return np.exp(-0.8 * distances)


def _k_means(points: np.ndarray) -> np.ndarray:
    from sklearn.cluster import KMeans

    distinct = np.unique(points, axis=0)
    if len(distinct) <= LANDMARKS:
        return distinct
    search = KMeans(LANDMARKS, init="random", n_init=1, max_iter=5, random_state=0)
    return search.fit(distinct).cluster_centers_
