"""What can be said about a node without any label: its text, its words and its place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

MAX_DIMENSIONS = 384
MAX_WORDS = 200_000
MAX_RELATIONS = 8  # the commonest are told apart; the rest count as one more
_SAMPLE = 20_000  # nodes that are enough to find the main axes of the embeddings
_RESTART = 0.15
_DIFFUSION_STEPS = 5

_hasher = HashingVectorizer(
    ngram_range=(1, 2),
    token_pattern=r"[\u2e80-\ud7ff]|[^\W\u2e80-\ud7ff]+",  # CJK has no spaces: a word a character
    strip_accents="unicode",
    n_features=1 << 22,
    alternate_sign=False,
    binary=True,
    norm=None,
    dtype=np.float32,
)


@dataclass(frozen=True)
class Profile:
    """Some nodes, a row each. Columns of `links` and `channels` are the surveyed graph's nodes."""

    rows: np.ndarray  # in the surveyed graph; -1 for a newcomer
    text: np.ndarray  # the embedding, centred; zero for a node with no text
    diffused: np.ndarray  # the embedding, mixed with those of the nodes around it
    words: sparse.csr_array
    links: sparse.csr_array  # in either direction
    channels: list[sparse.csr_array]  # the links of each relation and direction

    def __getitem__(self, rows: np.ndarray) -> "Profile":
        channels = [channel[rows] for channel in self.channels]
        parts = self.rows, self.text, self.diffused, self.words, self.links
        own, text, diffused, words, links = (part[rows] for part in parts)
        return Profile(own, text, diffused, words, links, channels)


class Survey:
    """Profiles every node of a graph once, and then any newcomer in the same terms.

    Args:
        vectors: An embedding per node; zero for a node with no text.
        edges: A row of (source, target, relation number) per edge.
    """

    def __init__(self, texts: Sequence[str], vectors: np.ndarray, edges: np.ndarray) -> None:
        self.size = len(texts)
        sample = vectors[:: 1 + self.size // _SAMPLE]
        sample = sample[sample.any(axis=1)]
        self._centre = sample.sum(axis=0) / max(len(sample), 1)
        self._axes = _main_axes(sample - self._centre)
        words = sparse.csr_array(_hasher.transform(texts))
        self._vocabulary = _shared_words(words)
        self._relations = np.argsort(-np.bincount(edges[:, 2]), kind="stable")[:MAX_RELATIONS]

        edges = edges[edges[:, 0] != edges[:, 1]]
        channels = self._channels(edges, edges[:, [1, 0, 2]], self.size)
        links = _joined(channels)
        self._scale = (links.sum(axis=1) + 1) ** -0.5
        scale = sparse.diags_array(self._scale)
        self.smoothing = (scale @ (links + sparse.eye_array(self.size, dtype="f")) @ scale).tocsr()
        text = self._diffusion = self.project(vectors)
        for _ in range(_DIFFUSION_STEPS):
            self._diffusion = self.smoothing @ self._diffusion
            self._diffusion *= (1 - _RESTART) / _RESTART
            self._diffusion += text
            self._diffusion *= _RESTART
        self.nodes = self._profile(np.arange(self.size), text, words, channels)

    def newcomer(
        self, text: str, vector: np.ndarray, outgoing: np.ndarray, incoming: np.ndarray
    ) -> Profile:
        """Profile one node that was not surveyed. Its links are rows of (0, node, relation)."""
        words = sparse.csr_array(_hasher.transform([text]))
        channels = self._channels(outgoing, incoming, 1)
        return self._profile(np.array([-1]), self.project(vector[None]), words, channels)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """Take away what all of the graph's texts share."""
        centred = vectors - self._centre
        centred[~vectors.any(axis=1)] = 0
        return unit(centred if self._axes is None else centred @ self._axes)

    def _channels(
        self, outgoing: np.ndarray, incoming: np.ndarray, rows: int
    ) -> list[sparse.csr_array]:
        channels = []
        for edges in (outgoing, incoming):
            own = [edges[:, 2] == relation for relation in self._relations]
            for chosen in (*own, ~np.isin(edges[:, 2], self._relations)):
                ends = edges[chosen, 0], edges[chosen, 1]
                ones = np.ones(len(ends[0]), np.float32)
                channels.append(sparse.csr_array((ones, ends), (rows, self.size)).sign())
        return channels

    def _profile(
        self,
        rows: np.ndarray,
        text: np.ndarray,
        words: sparse.csr_array,
        channels: list[sparse.csr_array],
    ) -> Profile:
        links = _joined(channels)
        scale = (links.sum(axis=1)[:, None] + 1) ** -0.5
        diffused = (links * self._scale).tocsr() @ self._diffusion
        diffused *= (1 - _RESTART) * scale
        diffused += (_RESTART + (1 - _RESTART) * scale**2) * text
        words = words[:, self._vocabulary]
        words = sparse.diags_array(words.sum(axis=1).clip(1) ** -0.5) @ words
        return Profile(rows, text, unit(diffused), words.tocsr(), links, channels)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to length one, in place. A zero row stays zero."""
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-6)[:, None]
    return vectors


def _joined(channels: list[sparse.csr_array]) -> sparse.csr_array:
    return sum(channels[1:], channels[0]).sign()


def _main_axes(centred: np.ndarray) -> np.ndarray | None:
    if centred.shape[1] <= MAX_DIMENSIONS:
        return None
    return np.linalg.eigh(centred.T @ centred)[1][:, -MAX_DIMENSIONS:]


def _shared_words(words: sparse.csr_array) -> np.ndarray:
    """A word in only one text says nothing about any other."""
    counts = np.bincount(words.indices)
    shared = np.flatnonzero(counts > 1)
    return np.sort(shared[np.argsort(-counts[shared], kind="stable")[:MAX_WORDS]])
