"""Whether a chain accounts for the words of a question that name a relation or a label.

The chain model can pass over such a word. It then drops a hop that is only implied, as in "which
country was X born in", or answers over a similar relation where the one asked for is missing.
"""

from collections.abc import Sequence

import numpy as np

from graph_agents.retrieval.english import doer, is_function_word
from graph_agents.retrieval.schema import NAMING, Schema
from graph_agents.retrieval.walking import Layer
from graph_agents.retrieval.words import FOCUS
from graph_agents.stores.exposure import words_of
from graph_agents.stores.protocol import GraphView

_ACCOUNTING = 0.45  # the cosine at which a relation or label can be what a word means


class Coverage:
    """Weighs the chains of one masked question."""

    def __init__(self, view: GraphView, schema: Schema, masked: Sequence[str]) -> None:
        self._view, self._schema = view, schema
        words = [word for word in dict.fromkeys(masked) if word != FOCUS]
        # A verb also stands for who does it: "acted" names `actors`.
        forms = [(w, doer(w) or w) for w in words if not is_function_word(w)]
        vectors = schema.space.vectors([form for pair in forms for form in pair])
        vectors = vectors.reshape(len(forms), 2, schema.terms.shape[1])
        self._words = vectors[(vectors @ schema.terms.T).max((1, 2), initial=0) >= NAMING]
        self._left: dict[Layer, np.ndarray] = {}

    def log_weight(self, layer: Layer) -> float:
        """Each word passed over must name something by chance, as more do in a large schema."""
        if not len(self._words):
            return 0.0
        return float(np.log(self._schema.naming_chance) * self._passed_over(layer).sum())

    def _passed_over(self, layer: Layer) -> np.ndarray:
        if layer not in self._left:
            left = np.ones(len(self._words), bool)
            if layer.parent:
                step, tensors = self._schema.index[layer.steps[-1]], self._schema.tensors
                mean_names = tensors.targets.numpy()[[step, step ^ 1], 1]
                said = np.concatenate([tensors.names.numpy()[step // 2], mean_names])
                left = self._passed_over(layer.parent) & self._unlike(said)
            if self._schema.is_labelled and left.any():
                labels = {each for node in self._view.nodes(layer.nodes) for each in node.labels}
                if texts := [words_of(label) or label for label in labels]:
                    left &= self._unlike(self._schema.space.vectors(texts))
            self._left[layer] = left
        return self._left[layer]

    def _unlike(self, vectors: np.ndarray) -> np.ndarray:
        return (self._words @ vectors.T).max((1, 2)) < _ACCOUNTING
