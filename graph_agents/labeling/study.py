"""Everything that is computed once for a graph, before any agent runs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from graph_agents.labeling.evidence import Evidence
from graph_agents.labeling.similar import closest, pools
from graph_agents.labeling.survey import Profile, Survey, unit
from graph_agents.labeling.text_graph import Newcomer, TextGraph
from graph_agents.labeling.weighing import as_heard, cross_validate, one_hot
from graph_agents.vectors.embedding import Embedder
from graph_agents.vectors.index import Neighbours


class Study:
    """Embeds and surveys a graph, and weighs its evidence for at most `layers` layers."""

    def __init__(self, graph: TextGraph, embedder: Embedder, layers: int, chroma: Any) -> None:
        self.graph = graph
        self._embedder = embedder
        self.survey = Survey(graph.texts, self.embed(graph.texts), graph.edges)
        names = self.survey.project(self.embed(graph.classes.descriptions))
        self.names = unit(names - names.mean(axis=0))

        nodes = self.survey.nodes
        self.known = np.flatnonzero(graph.labels >= 0)
        self.known_pool, self.other_pool = pools(
            nodes.text, graph.labels >= 0, chroma, embedder.workers
        )
        # The first layer searches the known nodes. Later ones widen the search to those that have
        # since decided.
        self.similar = [self.known_pool.search(nodes.text, nodes.rows)]
        if layers > 1:
            wider = closest(self.similar[0], self.other_pool.search(nodes.text, nodes.rows))
            self.similar += [wider] * (layers - 1)

        self.weighing = cross_validate(self.survey, graph.labels, self.names, self.similar)
        self._shown = one_hot(graph.labels, len(graph.classes))
        self.first_evidence = Evidence(self.survey, self._shown, self.names)

    @property
    def layers(self) -> int:
        """How many layers proved worth running."""
        return len(self.weighing.weights)

    @cached_property
    def first_odds(self) -> np.ndarray:
        weights = self.weighing.weights[0]
        return self.first_evidence.weigh(self.survey.nodes, self.similar[0], weights)

    def first_beliefs(self) -> np.ndarray:
        """Known labels, and for the other nodes what the first layer's evidence would say."""
        beliefs = as_heard(softmax(self.first_odds.sum(axis=0), axis=1))
        beliefs[self.known] = self._shown[self.known]
        return beliefs

    def place(self, node: Newcomer) -> tuple[Profile, Neighbours]:
        """A newcomer's profile, and the known nodes that are most like it."""
        vector = self._embedder.embed_query(node.text or "-") * bool(node.text)
        profile = self.survey.newcomer(node.text, vector, node.outgoing, node.incoming)
        return profile, self.known_pool.search(profile.text, profile.rows)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """An empty text is a zero vector, so that such nodes do not look alike."""
        vectors = self._embedder.embed([text or "-" for text in texts])
        vectors[[not text for text in texts]] = 0
        return vectors
