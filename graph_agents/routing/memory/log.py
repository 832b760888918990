"""A log of outcomes: what each hub scored, cost and replied on each past query."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from graph_agents.routing.memory.space import shapes_of
from graph_agents.vectors.embedding import Embedder

_EMBEDDED_CHARACTERS = 8000  # the rest of a long query counts towards its shape only

# The last axis of `Log.outcomes`. NaN means unknown; a hub that was not tried has no score.
# Prices are those of the day, so that an old cost can be restated at today's.
FIELDS = 7
SCORE, INPUT_TOKENS, OUTPUT_TOKENS, COST, INPUT_PRICE, OUTPUT_PRICE, REPLY = range(FIELDS)

# Replies to one query that agree share a number from 0 up. Their text is not kept.
# A reply that was not recorded, or that cannot be compared, is NaN.
BLANK = -1  # the model was meant to give a short answer, and gave none


class Kind(IntEnum):
    """What a role does to the workflow. Hubs are listed in this order."""

    ANSWER = 0  # answers the query
    REVIEW = 1  # answers it after reading the replies so far
    SPLIT = 2  # writes sub-queries
    MERGE = 3  # answers it from the sub-queries' answers


class Hub(NamedTuple):
    """One kind of step: a role, played by a backbone."""

    role: str
    model: str


@dataclass(frozen=True)
class Log:
    hubs: Sequence[Hub]
    vectors: np.ndarray  # [queries, dimensions]
    shapes: np.ndarray  # [queries, SHAPE_SIZE]
    outcomes: np.ndarray  # [queries, hubs, FIELDS]

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def scores(self) -> np.ndarray:
        return self.outcomes[:, :, SCORE]

    @property
    def replies(self) -> np.ndarray:
        return self.outcomes[:, :, REPLY]

    def counts(self) -> dict[Hub, int]:
        """How many outcomes each hub has."""
        return dict(zip(self.hubs, (~np.isnan(self.scores)).sum(0).tolist(), strict=True))

    def take(self, rows: np.ndarray) -> "Log":
        return Log(self.hubs, self.vectors[rows], self.shapes[rows], self.outcomes[rows])

    def over(self, hubs: Sequence[Hub]) -> "Log":
        """The same log with a column for each of `hubs`, less the queries none of them met."""
        outcomes = no_outcomes(len(self), len(hubs))
        for column, hub in enumerate(hubs):
            if hub in self.hubs:
                outcomes[:, column] = self.outcomes[:, self.hubs.index(hub)]
        met = ~np.isnan(outcomes[:, :, SCORE]).all(1)
        return Log(hubs, self.vectors, self.shapes, outcomes).take(met)


def describe(texts: Sequence[str], embedder: Embedder) -> tuple[np.ndarray, np.ndarray]:
    """The vectors and shapes of queries. A lone query is passing, so it skips the cache on disk."""
    heads = [text[:_EMBEDDED_CHARACTERS] for text in texts]
    vectors = embedder.embed_query(heads[0])[None] if len(heads) == 1 else embedder.embed(heads)
    return vectors, shapes_of(texts)


def no_outcomes(queries: int, hubs: int) -> np.ndarray:
    return np.full((queries, hubs, FIELDS), np.nan, np.float32)
