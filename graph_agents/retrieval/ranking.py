"""Unrolling interpretations into one subgraph, and scoring its nodes with the node model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from graph_agents.retrieval import node_model
from graph_agents.retrieval.chain_model import MAX_HOPS, first_slot
from graph_agents.retrieval.expansion import Reading
from graph_agents.retrieval.interpretations import Interpretation
from graph_agents.retrieval.node_model import NodeModel, Subgraph
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.walking import Layer
from graph_agents.retrieval.word_space import WordSpace, unit
from graph_agents.stores.exposure import words_of
from graph_agents.stores.protocol import GraphView


class Ranking(NamedTuple):
    """A question's candidate nodes, in no order."""

    nodes: np.ndarray
    scores: np.ndarray
    carried_by: np.ndarray  # the interpretation that gives each node the most
    kept: list[list[list[np.ndarray]]]  # by interpretation, mention and layer, for each node


@dataclass(frozen=True)
class _Rows:
    """Where one question is in the subgraph."""

    nodes: np.ndarray
    layers: list[list[list[slice]]]
    ends: list[np.ndarray]  # by interpretation: [mentions, answers] rows
    answers: list[np.ndarray]  # by interpretation: places in `nodes`
    probabilities: list[float]


class Unrolled:
    """The subgraph of several questions, built once and scored any number of times."""

    def __init__(
        self,
        view: GraphView,
        schema: Schema,
        space: WordSpace,
        questions: Sequence[Sequence[Interpretation]],
    ) -> None:
        self._view, self._schema, self._space = view, schema, space
        self._size = 0
        self._x: list[np.ndarray] = []
        self._instructions: list[np.ndarray] = []
        self._steps: list[int] = []
        self._edges: list[list[np.ndarray]] = [[] for _ in range(MAX_HOPS)]
        self.questions = [self._add_question(likely) for likely in questions]
        self._graph = self._tensors() if self._x else None

    def log_odds(self, model: NodeModel, *, states: bool = True) -> tuple[Tensor, Tensor, Tensor]:
        """For the candidates of all questions in turn, the log-odds of being an answer.

        Also each unrolled node's `kept`, and what each interpretation gives each of its nodes.
        """
        kept = correction = torch.zeros(self._size)
        if states and self._graph:
            kept, correction = model(self._graph)
        rows, pairs, answers, probabilities = self._pairs()
        count = sum(len(question.nodes) for question in self.questions)
        shares = probabilities * torch.zeros(len(answers)).index_add(0, pairs, kept[rows]).exp()
        total = torch.zeros(count).index_add(0, answers, shares)
        corrections = torch.zeros(len(answers)).index_add(0, pairs, correction[rows])
        mean = torch.zeros(count).index_add(0, answers, shares * corrections) / total.clamp(
            min=1e-9
        )
        return model.log_odds(total, mean), kept, shares

    @torch.no_grad()
    def rank(self, model: NodeModel, *, states: bool = True) -> list[Ranking]:
        log_odds, kept, shares = (each.numpy() for each in self.log_odds(model, states=states))
        scores = 1 / (1 + np.exp(-log_odds.astype(np.float64)))
        rankings = []
        for question in self.questions:
            given = np.zeros((max(len(question.answers), 1), len(question.nodes)))
            for row, places in zip(given, question.answers, strict=False):
                row[places], shares = shares[: len(places)], shares[len(places) :]
            own, scores = scores[: len(question.nodes)], scores[len(question.nodes) :]
            by_layer = [
                [[kept[r] for r in chain] for chain in chains] for chains in question.layers
            ]
            rankings.append(Ranking(question.nodes, own, given.argmax(0), by_layer))
        return rankings

    def _add_question(self, likely: Sequence[Interpretation]) -> _Rows:
        layers = [
            [self._add_chain(*pair) for pair in zip(each.layers, each.readings, strict=True)]
            for each in likely
        ]
        reached = [each.layers[0].nodes for each in likely]
        nodes = np.unique(np.concatenate([np.empty(0, np.int64), *reached]))
        ends = [np.array([np.arange(c[-1].start, c[-1].stop) for c in chains]) for chains in layers]
        places = [nodes.searchsorted(each) for each in reached]
        return _Rows(nodes, layers, ends, places, [each.probability for each in likely])

    def _add_chain(self, last: Layer, reading: Reading) -> list[slice]:
        seeds, *layers = last.lineage
        first = first_slot(len(layers))
        rows = [
            self._add_nodes(np.zeros((len(seeds.nodes), node_model.FEATURES)), reading, first, 0)
        ]
        for depth, (before, layer) in enumerate(zip(last.lineage, layers, strict=False)):
            sources = before.nodes.searchsorted(layer.edges.source)
            targets = layer.nodes.searchsorted(layer.edges.target)
            x = np.zeros((len(layer.nodes), node_model.FEATURES))
            x[:, node_model.IS_SEED] = (layer.nodes[:, None] == seeds.nodes).any(1)
            x[:, node_model.SUPPORT] = np.log(np.bincount(targets))
            x[:, node_model.CROWD] = np.log(len(layer.nodes)) / 4
            if self._schema.is_labelled:
                x[:, node_model.TYPE_FIT] = self._type_fit(
                    layer, reading.asked_types[first + depth]
                )
                x[:, node_model.BEST_TYPE_FIT] = x[:, node_model.TYPE_FIT].max()
            step = self._schema.index[layer.steps[-1]]
            rows.append(self._add_nodes(x, reading, first + depth, step))
            self._edges[depth].append(
                np.array([sources + rows[-2].start, targets + rows[-1].start])
            )
        return rows

    def _add_nodes(self, x: np.ndarray, reading: Reading, slot: int, step: int) -> slice:
        self._x.append(x)
        self._instructions.append(reading.instructions[slot])
        self._steps.append(step)
        self._size += len(x)
        return slice(self._size - len(x), self._size)

    def _type_fit(self, layer: Layer, asked: np.ndarray) -> list[float]:
        """How near each node's nearest label is to the words that name the hop's target."""
        labels = [node.labels for node in self._view.nodes(layer.nodes)]
        fit = {
            group: float(
                (self._space.vectors([words_of(g) or g for g in group]) @ unit(asked)).max()
            )
            for group in set(labels) - {()}
        }
        return [fit.get(group, 0.0) for group in labels]

    def _tensors(self) -> Subgraph:
        steps = torch.tensor(self._steps)
        sizes = torch.tensor([len(x) for x in self._x])
        return Subgraph(
            x=torch.from_numpy(np.concatenate(self._x, dtype=np.float32)),
            hop=torch.repeat_interleave(sizes),
            instructions=torch.from_numpy(np.array(self._instructions)),
            relations=self._schema.tensors.names[steps // 2, 0] * (1 - 2 * (steps % 2))[:, None],
            edge_index=[torch.from_numpy(np.concatenate(e, 1)) for e in self._edges if e],
        )

    def _pairs(self) -> tuple[Tensor, ...]:
        """Over (interpretation, answer) pairs: each chain's last row and its pair; then each pair's
        candidate and probability."""
        empty = np.empty(0, np.int64)
        rows, pairs, answers, probabilities = [empty], [empty], [empty], [np.empty(0, np.float32)]
        first_pair = first_answer = 0
        for question in self.questions:
            for ends, places, p in zip(
                question.ends, question.answers, question.probabilities, strict=True
            ):
                rows.append(ends.ravel())
                pairs.append(np.tile(first_pair + np.arange(len(places)), len(ends)))
                answers.append(first_answer + places)
                probabilities.append(np.full(len(places), p, np.float32))
                first_pair += len(places)
            first_answer += len(question.nodes)
        return tuple(
            torch.from_numpy(np.concatenate(c)) for c in (rows, pairs, answers, probabilities)
        )
