"""Nearest neighbours of unit vectors: one interface, exact search, and when to use Chroma."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from graph_agents.errors import InputError

CHROMA_FROM = 100_000  # vectors, and queries; measured by benchmarks/vector_search.py
_QUERY_BLOCK = 512
_VECTOR_BLOCK = 8_192


class Neighbours(NamedTuple):
    """For each query, the nearest vectors' rows and their cosines, nearest first."""

    rows: np.ndarray  # int64, (queries, k)
    scores: np.ndarray  # float32, (queries, k)


class VectorIndex(ABC):
    """Unit vectors, known by the order they were added in. Use it in `with`, or close it."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def add(self, vectors: np.ndarray) -> None:
        """Append rows."""

    @abstractmethod
    def _search(self, queries: np.ndarray, k: int) -> Neighbours:
        """Search for one block of queries, with 0 < k <= len(self)."""

    @abstractmethod
    def close(self) -> None:
        """Free the vectors, wherever they are kept."""

    def search(self, queries: np.ndarray, k: int) -> Neighbours:
        """The `k` nearest to each row of `queries`, or all the vectors if there are fewer."""
        queries = as_matrix(queries)
        shape = len(queries), max(0, min(k, len(self)))
        found = Neighbours(np.empty(shape, np.int64), np.empty(shape, np.float32))
        for start in range(0, len(queries) if shape[1] else 0, _QUERY_BLOCK):
            block = slice(start, start + _QUERY_BLOCK)
            found.rows[block], found.scores[block] = self._search(queries[block], shape[1])
        return found

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ExactIndex(VectorIndex):
    """Compares each query with every vector, a block at a time. It does not copy the vectors."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = as_matrix(vectors)

    def __len__(self) -> int:
        return len(self._vectors)

    def add(self, vectors: np.ndarray) -> None:
        new = as_matrix(vectors)
        self._vectors = np.concatenate([self._vectors, new]) if len(self) else new

    def close(self) -> None:
        self._vectors = np.empty((0, 0), np.float32)

    def _search(self, queries: np.ndarray, k: int) -> Neighbours:
        vectors, step = self._vectors, max(k, _VECTOR_BLOCK)
        rows = np.empty((len(queries), 0), np.int64)
        scores = np.empty((len(queries), 0), np.float32)
        for start in range(0, len(vectors), step):
            block = queries @ vectors[start : start + step].T
            top = np.argpartition(block, -min(k, block.shape[1]), axis=1)[:, -k:]
            rows = np.hstack([rows, top + start])
            scores = np.hstack([scores, np.take_along_axis(block, top, 1)])
            best = np.lexsort((rows, -scores))[:, :k]
            rows, scores = np.take_along_axis(rows, best, 1), np.take_along_axis(scores, best, 1)
        return Neighbours(rows, scores)


def build_index(vectors: np.ndarray, *, queries: int = 0, chroma: Any = None) -> VectorIndex:
    """An index over `vectors`, of the kind that will be faster.

    Args:
        queries: About how many searches will follow. Chroma is slow to build, so it pays only
            when both the vectors and the searches are many.
        chroma: None chooses. False is always exact; True is Chroma in this process; a server's
            URL or a Chroma client uses that.
    """
    if chroma is None:
        chroma = min(len(vectors), queries) >= CHROMA_FROM
    if chroma is False:
        return ExactIndex(vectors)

    from graph_agents.vectors.chroma import ChromaIndex

    return ChromaIndex(vectors, None if chroma is True else chroma)


def as_matrix(vectors: np.ndarray) -> np.ndarray:
    """One vector or several, as float32 rows."""
    matrix = np.atleast_2d(np.asarray(vectors, np.float32))
    if not np.isfinite(matrix.sum()):
        raise InputError("A vector holds NaN or infinity: check the embedding model.")
    return matrix
