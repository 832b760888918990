"""The sources of evidence. Each gives every node a score for every class."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graph_agents.labeling import fitting
from graph_agents.labeling.survey import Profile, Survey
from graph_agents.vectors.index import Neighbours


class Source(NamedTuple):
    """A source's kind, and the weights it starts from before the known labels move them."""

    kind: str
    first_layer: float
    later_layers: float
    no_labels: float = 0  # in the first layer, when only the names of the classes are known


SOURCES = {
    "class size": Source("text", 0.8, 1.2),
    "earlier belief": Source("text", 0, 0.3),
    "text centroid": Source("text", 0.4, 0.3),
    "class name": Source("text", 1.0, 0.5, no_labels=7),
    "words": Source("text", 0.5, 0.4),
    "diffused centroid": Source("links", 0.5, 0.45),
    "diffused class name": Source("links", 1.5, 0.5, no_labels=14),
    "one hop": Source("links", 0.2, 0.1),
    "two hops": Source("links", 0.2, 0.5),
    "spread labels": Source("links", 1.0, 1.0),
    "linked classes": Source("links", 0.8, 0.6),
    "number of links": Source("links", 0.5, 0.5),
    "closest texts": Source("similar", 0.3, 0.2),
    "close texts": Source("similar", 0.3, 0.6),
}
KINDS = ("text", "links", "similar")

_OUTWARD = 0.7
_SPREAD_STEPS = 8
_DEGREE_BINS = 8


class Evidence:
    """What can be learned from the labels in `shown`, and from no others.

    Args:
        shown: (nodes, classes). A known label is a one, a decision that was heard is its
            probabilities, and a node with neither is all zero.
        names: An embedding of each class's name and description.
    """

    def __init__(self, survey: Survey, shown: np.ndarray, names: np.ndarray) -> None:
        self._shown, self._names = shown, names
        rows = np.flatnonzero(shown.any(axis=1))
        shares = shown[rows]
        nodes = survey.nodes if len(rows) == survey.size else survey.nodes[rows]
        is_known = shares.max(axis=1) == 1
        self._sizes = class_sizes(shares)
        # Guesses lean towards the known labels' class sizes, so the real ones lie further out.
        self._real_sizes = self._sizes * (self._sizes / class_sizes(shares[is_known])) ** _OUTWARD

        self._text = fitting.Centroids(nodes.text, shares)
        self._diffused = fitting.Centroids(nodes.diffused, shares)
        # Fitted closely to guesses, the words would only repeat each node's own guess.
        guessed = 1 - float(is_known.mean()) if len(rows) else 0
        self._words = fitting.ridge(nodes.words, shares, penalty=0.3 + 3 * guessed)

        self._one_hop = _mean(survey.nodes.links, shown)
        self._spread = shown
        for _ in range(_SPREAD_STEPS):
            self._spread = shown + 0.85 * (survey.smoothing @ self._spread)
        self._channels = {
            number: (
                fitting.affinity(self._linked_classes(channel), shares),
                fitting.affinity(_degree_bins(channel), shares),
            )
            for number, channel in enumerate(nodes.channels)
            if channel.nnz
        }

    def read(self, nodes: Profile, similar: Neighbours) -> Iterator[np.ndarray]:
        """A (nodes, classes) score from each of `SOURCES`, in order, on roughly one scale."""
        nothing = np.zeros((len(nodes.text), len(self._sizes)), np.float32)
        channels = [(nodes.channels[number], *fits) for number, fits in self._channels.items()]
        one_hop = nodes.links @ self._shown
        own = self._shown[nodes.rows] * (nodes.rows >= 0)[:, None]  # zero while a label is hidden

        yield nothing + np.log(self._real_sizes)
        yield np.log(own + 1e-3)
        yield self._text.scores(nodes.text, own) / 10
        yield nodes.text @ self._names.T
        yield 3 * (nodes.words @ self._words)
        yield self._diffused.scores(nodes.diffused, own) / 10
        yield nodes.diffused @ self._names.T
        yield one_hop / (one_hop.sum(axis=1, keepdims=True) + 1)
        yield self._lift(nodes.links @ self._one_hop, doubt=1)
        yield self._lift(_mean(nodes.links, self._spread), doubt=0.1)
        yield sum((self._linked_classes(links) @ fit for links, fit, _ in channels), nothing) / 3
        yield sum((_degree_bins(links) @ fit for links, _, fit in channels), nothing) / 3
        yield self._vote(similar, temperature=0.05)
        yield self._lift(self._vote(similar, temperature=0.2), doubt=0.1)

    def weigh(self, nodes: Profile, similar: Neighbours, weights: np.ndarray) -> np.ndarray:
        """(kinds, nodes, classes): the weighted scores. Their sum is each class's log-odds."""
        total = np.zeros((len(KINDS), len(nodes.text), len(self._sizes)), np.float32)
        readings = zip(SOURCES.values(), weights, self.read(nodes, similar), strict=True)
        for source, weight, scores in readings:
            total[KINDS.index(source.kind)] += weight * scores
        return total

    def _linked_classes(self, channel: sparse.csr_array) -> np.ndarray:
        """Neighbours per class, damped: a hub's many neighbours are not independent witnesses."""
        counts = channel @ self._shown
        return counts / np.sqrt(counts.sum(axis=1, keepdims=True) + 1e-6)

    def _lift(self, votes: np.ndarray, doubt: float) -> np.ndarray:
        """How far votes depart from the class sizes. With far fewer than `doubt` votes, nowhere."""
        shares = (votes + doubt * self._sizes) / (votes.sum(axis=1, keepdims=True) + doubt)
        return np.log(shares / self._sizes) / 3

    def _vote(self, similar: Neighbours, temperature: float) -> np.ndarray:
        count, width = similar.rows.shape
        closeness = np.exp((similar.scores - 1) / temperature).ravel()
        voters = closeness, similar.rows.ravel(), np.arange(count + 1) * width
        votes = sparse.csr_array(voters, (count, len(self._shown))) @ self._shown
        return votes / (votes.sum(axis=1, keepdims=True) + 1e-20)


def class_sizes(shares: np.ndarray) -> np.ndarray:
    """Each class's share of the nodes, never zero."""
    return (shares.sum(axis=0) + 1) / (len(shares) + shares.shape[1])


def _mean(links: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    return links @ values / links.sum(axis=1).clip(1)[:, None]


def _degree_bins(channel: sparse.csr_array) -> np.ndarray:
    bins = np.log2(channel.sum(axis=1) + 1).astype(int).clip(max=_DEGREE_BINS - 1)
    return np.eye(_DEGREE_BINS, dtype=np.float32)[bins]
