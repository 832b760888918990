"""Vectors for words and short phrases, in the space that the scorer was pretrained in."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from graph_agents.vectors.embedding import Embedder

MAX_REMEMBERED = 30_000  # 46 MB
_RIDGE = 0.05


class WordSpace:
    """Embeds each word alone, so a question made of known words needs no encoder at all.

    `anchors` are common words and `anchor_vectors` the default model's vectors for them. Any other
    model is mapped onto those by least squares, so one pretrained scorer serves every model.
    """

    def __init__(self, embedder: Embedder, anchors: list[str], anchor_vectors: np.ndarray) -> None:
        self.embedder = embedder
        self.anchors = anchors
        self.common = frozenset(anchors)
        self.anchor_vectors = anchor_vectors
        self._remembered: OrderedDict[str, np.ndarray] = OrderedDict()
        self._lock = threading.Lock()
        self._centre = anchor_vectors.mean(0)
        self.common_vectors = unit(anchor_vectors - self._centre)
        self._map: np.ndarray | None = None
        if embedder.embeddings is not None:
            wanted = anchor_vectors - self._centre
            theirs = embedder.embed(anchors)
            self._centre = theirs.mean(0)
            theirs = theirs - self._centre
            gram = theirs.T @ theirs
            damping = _RIDGE * gram.trace() / len(gram) * np.eye(len(gram), dtype=np.float32)
            self._map = np.linalg.solve(gram + damping, theirs.T @ wanted)

    def vectors(self, texts: Sequence[str], *, keep: bool = False) -> np.ndarray:
        """Centred unit vectors. Only with `keep` does a text reach the cache on disk."""
        with self._lock:
            known = self._remembered
            if new := [text for text in dict.fromkeys(texts) if text not in known]:
                vectors = self.embedder.embed(new, cache=keep) - self._centre
                if self._map is not None:
                    vectors = vectors @ self._map
                known.update(zip(new, map(np.copy, unit(vectors)), strict=True))
            for text in texts:
                known.move_to_end(text)
            found = np.array([known[text] for text in texts], np.float32)
            while len(known) > MAX_REMEMBERED:
                known.popitem(last=False)
            return found

    def near(self, word: str) -> list[str]:
        return self.nearest(self.vectors([word])[0], 11)[1:]

    def nearest(self, vector: np.ndarray, count: int) -> list[str]:
        """The common words nearest to a vector, nearest first."""
        likeness = self.common_vectors @ vector
        top = np.argpartition(-likeness, count)[:count]
        return [self.anchors[i] for i in top[np.argsort(-likeness[top])]]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-6)
