"""The past queries most like a new one, in time that does not grow with the history."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graph_agents.routing.memory.space import Space, squared_distances, squared_norms

NEIGHBOURS = 16
_CANDIDATES = 512
_BLOCK = 4096


@dataclass(frozen=True)
class Neighbours:
    """Rows are filed under their nearest landmark, and a search reads the nearest few files.

    An exact search of 100,000 rows takes longer than embedding the query does.
    """

    space: Space
    points: np.ndarray  # [rows, dimensions]
    cells: np.ndarray  # [rows]: the nearest landmark
    scores: np.ndarray  # [rows, hubs]

    @classmethod
    def of(cls, space: Space, points: np.ndarray, scores: np.ndarray) -> "Neighbours":
        blocks = np.array_split(points, len(points) // _BLOCK + 1)
        cells = np.concatenate([space.distances(block).argmin(1) for block in blocks])
        return cls(space, points, cells, scores)

    def __add__(self, other: "Neighbours") -> "Neighbours":
        pairs = (self.points, other.points), (self.cells, other.cells), (self.scores, other.scores)
        return Neighbours(self.space, *(np.concatenate(pair) for pair in pairs))

    def search(
        self, points: np.ndarray, cells: np.ndarray, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Closeness [queries, K] and scores [queries, K, hubs]. No query finds its `own` row."""
        count = min(NEIGHBOURS, len(self.points) - (own is not None))
        rows = np.empty((len(points), count), int)
        distances = np.empty((len(points), count), np.float32)
        for cell in np.unique(cells) if count else ():
            asking, candidates = np.flatnonzero(cells == cell), self._candidates(cell)
            found = squared_distances(
                points[asking], self.points[candidates], self._norms[candidates]
            )
            if own is not None:
                found[own[asking, None] == candidates] = np.inf
            nearest = found.argpartition(count - 1, 1)[:, :count]
            rows[asking] = candidates[nearest]
            distances[asking] = np.take_along_axis(found, nearest, 1)
        return np.exp(-2 * distances.clip(0)), self.scores[rows]

    def _candidates(self, cell: int) -> np.ndarray:
        (files, sizes), nearby = self._filed, self.space.nearby_landmarks[cell]
        enough = np.searchsorted(sizes[nearby].cumsum(), _CANDIDATES) + 1
        return np.concatenate([files[other] for other in nearby[:enough].tolist()])

    @cached_property
    def _filed(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Each cell's rows, and how many. A crowded cell gives its newest, to bound a search."""
        sizes = np.bincount(self.cells, minlength=len(self.space.landmarks))
        files = np.split(self.cells.argsort(kind="stable"), sizes.cumsum())
        return [rows[-4 * _CANDIDATES :] for rows in files], sizes

    @cached_property
    def _norms(self) -> np.ndarray:
        return squared_norms(self.points)
