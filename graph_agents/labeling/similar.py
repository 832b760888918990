"""Semantic neighbours: the nodes whose text is closest, wherever they are in the graph."""

from typing import Any

import numpy as np

from graph_agents.progress import progress
from graph_agents.vectors.index import Neighbours, build_index

NEIGHBOURS = 20
MAX_SEARCHED = 25_000  # nodes in a pool, so that exact search takes linear time
_BLOCK = 4096


class Pool:
    """Some of the graph's nodes, to search among. With Chroma, a pool has no size limit."""

    def __init__(self, text: np.ndarray, rows: np.ndarray, chroma: Any = None) -> None:
        rows = np.intersect1d(rows, np.flatnonzero(text.any(axis=1)))
        if not chroma and len(rows) > MAX_SEARCHED:
            rows = np.sort(np.random.default_rng(0).choice(rows, MAX_SEARCHED, replace=False))
        self._rows = rows
        self._index = build_index(text[rows], chroma=chroma)

    def search(self, text: np.ndarray, own_rows: np.ndarray) -> Neighbours:
        """The closest nodes to each text. A node itself, or any match for no text, scores -inf."""
        blocks = []
        with progress("Finding similar nodes", len(text)) as advance:
            for start in range(0, len(text), _BLOCK):
                blocks.append(self._index.search(text[start : start + _BLOCK], NEIGHBOURS + 1))
                advance(len(blocks[-1].rows))
        found, scores = map(np.concatenate, zip(*blocks, strict=True))
        rows = self._rows[found]
        scores[(rows == own_rows[:, None]) | ~text.any(axis=1, keepdims=True)] = -np.inf
        return closest(Neighbours(rows, scores))


def closest(*found: Neighbours) -> Neighbours:
    """The best matches of one or more searches, closest first."""
    rows, scores = map(np.hstack, zip(*found, strict=True))
    best = np.argsort(-scores, axis=1, kind="stable")[:, :NEIGHBOURS]
    return Neighbours(np.take_along_axis(rows, best, 1), np.take_along_axis(scores, best, 1))


def of_rows(found: Neighbours, rows: np.ndarray) -> Neighbours:
    return Neighbours(found.rows[rows], found.scores[rows])
