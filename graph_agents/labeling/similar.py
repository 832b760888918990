"""Semantic neighbours: the nodes whose text is closest, wherever they are in the graph."""

from functools import partial
from typing import Any

import numpy as np

from graph_agents.parallel.workers import Workers, batched
from graph_agents.progress import progress
from graph_agents.vectors.index import Neighbours, build_index

NEIGHBOURS = 20
# Exact search takes linear time only if what it searches stops growing.
MAX_SEARCHED = 30_000  # nodes in both pools together
MAX_POOL = 25_000
_BLOCK = 4096


class Pool:
    """At most `size` of the graph's nodes, to search among. With Chroma, a pool has no limit."""

    def __init__(
        self, text: np.ndarray, rows: np.ndarray, size: int, chroma: Any, workers: Workers
    ) -> None:
        rows = np.intersect1d(rows, np.flatnonzero(text.any(axis=1)))
        if not chroma and len(rows) > size:
            rows = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
        self._rows = rows
        self._index = build_index(text[rows], chroma=chroma)
        # A worker can reach Chroma only by a URL.
        self._workers = workers if not chroma or isinstance(chroma, str) else Workers()

    def __len__(self) -> int:
        return len(self._rows)

    def search(self, text: np.ndarray, own_rows: np.ndarray) -> Neighbours:
        """The closest nodes to each text. A node itself, or any match for no text, scores -inf."""
        search, blocks = partial(self._index.search, k=NEIGHBOURS + 1), []
        with progress("Finding similar nodes", len(text)) as advance:
            for block in self._workers.map(search, batched(text, _BLOCK)):
                blocks.append(block)
                advance(len(block.rows))
        found, scores = map(np.concatenate, zip(*blocks, strict=True))
        rows = self._rows[found]
        scores[(rows == own_rows[:, None]) | ~text.any(axis=1, keepdims=True)] = -np.inf
        return closest(Neighbours(rows, scores))


def pools(
    text: np.ndarray, is_known: np.ndarray, chroma: Any, workers: Workers
) -> tuple[Pool, Pool]:
    """The known nodes, and the others. A label says more than a guess, so they get room first."""
    known = Pool(text, np.flatnonzero(is_known), MAX_POOL, chroma, workers)
    room = min(MAX_POOL, MAX_SEARCHED - len(known))
    return known, Pool(text, np.flatnonzero(~is_known), room, chroma, workers)


def closest(*found: Neighbours) -> Neighbours:
    """The best matches of one or more searches, closest first."""
    rows, scores = map(np.hstack, zip(*found, strict=True))
    best = np.argsort(-scores, axis=1, kind="stable")[:, :NEIGHBOURS]
    return Neighbours(np.take_along_axis(rows, best, 1), np.take_along_axis(scores, best, 1))


def of_rows(found: Neighbours, rows: np.ndarray) -> Neighbours:
    return Neighbours(found.rows[rows], found.scores[rows])
