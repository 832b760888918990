"""How much each source of evidence counts on this graph, found by cross-validation.

A fold of the known labels is hidden, and its nodes are scored as if they had none. Later layers
are rehearsed in the same way: what the other nodes say was also decided without the fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from graph_agents.labeling import fitting
from graph_agents.labeling.evidence import SOURCES, Evidence, class_sizes
from graph_agents.labeling.similar import of_rows
from graph_agents.labeling.survey import Survey
from graph_agents.progress import progress
from graph_agents.vectors.index import Neighbours

SURE = 0.8  # a node this confident predicts at once
CANDIDATES = 5  # the classes that a node keeps in mind, and tells its neighbours of
_ENOUGH_ROWS = 4000  # to fit a dozen weights
_FEW_ROWS = 300  # too few to show whether a layer helps
_GAIN_TO_KEEP = 0.01  # the part of the held-out loss that a layer must remove, to be run
_GAIN_TO_GO_ON = 0.05  # and for one more to be tried
_FIRMNESS = 0.4


@dataclass(frozen=True)
class Weighing:
    """The outcome of cross-validation."""

    weights: list[np.ndarray]  # of each source, for each layer that is worth running
    held_out: np.ndarray  # (known nodes, classes): each one's probabilities, its label hidden
    testable: np.ndarray  # which known nodes still had an example of their class when hidden


def cross_validate(
    survey: Survey,
    labels: np.ndarray,
    names: np.ndarray,
    similar: Sequence[Neighbours],
) -> Weighing:
    """Weigh the sources for at most one layer per entry of `similar`. No label is -1."""
    known = np.flatnonzero(labels >= 0)
    if not len(known):
        starts = [
            _start(layer, labelled=False) * _caution(0, survey.size)
            for layer in range(len(similar))
        ]
        return Weighing(starts, np.empty((0, len(names)), np.float32), np.empty(0, bool))

    folds = _folds(known, survey.size)
    shown = [one_hot(labels, len(names), hidden=fold) for fold in folds]
    testable = np.zeros(survey.size, bool)
    for fold, visible in zip(folds, shown, strict=True):
        testable[fold] = visible.sum(axis=0)[labels[fold]] > 0
    sizes = class_sizes(one_hot(labels[known], len(names)))
    # Once a few folds hold enough rows, the others serve only to find suspect labels.
    rehearsed = folds[: 1 + _ENOUGH_ROWS // len(folds[0])]
    samples = [fold[testable[fold]][:_ENOUGH_ROWS] for fold in rehearsed]
    sample = np.concatenate(samples)

    weights: list[np.ndarray] = []
    held_out = np.zeros((survey.size, len(names)), np.float32)
    loss = np.inf
    with progress("Weighing the evidence", len(similar)) as advance:
        for layer, near in enumerate(similar):
            evidence = [Evidence(survey, visible, names) for visible in shown]
            fitted = _fit(evidence, samples, survey, near, labels, sizes, layer)
            revised = held_out.copy()
            for each, fold in zip(evidence, folds, strict=False):
                odds = each.weigh(survey.nodes[fold], of_rows(near, fold), fitted)
                revised[fold] = _reconsidered(held_out[fold], odds)
            advance(1)

            loss_before, loss = loss, -np.log(revised[sample, labels[sample]] + 1e-6).sum()
            gain = 1 - loss / loss_before if len(sample) > _FEW_ROWS and loss_before > 0 else 1
            if gain >= _GAIN_TO_KEEP:
                weights.append(fitted)
                held_out = revised
            if gain < _GAIN_TO_GO_ON or len(weights) == len(similar):
                break
            shown = [
                as_heard(_reconsidered(before, each.weigh(survey.nodes, near, fitted)))
                for before, each, _ in zip(shown, evidence, rehearsed, strict=False)
            ]
    return Weighing(weights, held_out[known], testable[known])


def one_hot(labels: np.ndarray, classes: int, hidden: np.ndarray | None = None) -> np.ndarray:
    shown = (labels[:, None] == np.arange(classes)).astype(np.float32)
    if hidden is not None:
        shown[hidden] = 0
    return shown


def as_heard(probabilities: np.ndarray) -> np.ndarray:
    """Keep each node's few likeliest classes, and share what is left among all."""
    if probabilities.shape[1] > CANDIDATES:
        least = np.partition(probabilities, -CANDIDATES, axis=1)[:, -CANDIDATES, None]
        probabilities = np.where(probabilities >= least, probabilities, 0)
    left = (1 - probabilities.sum(axis=1, keepdims=True)).clip(0)
    return probabilities + left / probabilities.shape[1]


def _reconsidered(before: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """A node that was sure keeps its word."""
    sure = before.max(axis=1, keepdims=True) >= SURE
    return np.where(sure, before, softmax(odds.sum(axis=0), axis=1))


def _folds(known: np.ndarray, nodes: int) -> list[np.ndarray]:
    """Not stratified: which nodes are hidden together must not depend on their labels."""
    count = 10 if len(known) < 1000 and nodes < 10_000 else 5
    return np.array_split(np.random.default_rng(0).permutation(known), min(count, len(known)))


def _start(layer: int, *, labelled: bool = True) -> np.ndarray:
    field = "later_layers" if layer else "first_layer" if labelled else "no_labels"
    return np.array([getattr(source, field) for source in SOURCES.values()], np.float32)


def _fit(
    evidence: list[Evidence],
    samples: list[np.ndarray],
    survey: Survey,
    near: Neighbours,
    labels: np.ndarray,
    sizes: np.ndarray,
    layer: int,
) -> np.ndarray:
    truth = labels[np.concatenate(samples)]
    if not len(truth):
        return _start(layer) * _caution(0, survey.size)
    scores = np.concatenate(
        [
            np.stack(list(each.read(survey.nodes[rows], of_rows(near, rows))), axis=2)
            for each, rows in zip(evidence, samples, strict=False)
        ]
    )
    # People often label equally many of each class. Judged by the graph's class sizes, such a
    # sample would teach that size does not matter.
    scores[:, :, list(SOURCES).index("class size")] = np.log(sizes)
    return fitting.source_weights(scores, truth, _start(layer), _FIRMNESS) * _caution(
        len(truth), survey.size
    )


def _caution(tested: int, nodes: int) -> float:
    """Weights tested on few labels, or in a tiny graph, are overconfident on the rest."""
    return float(1 - 0.4 / np.sqrt(1 + tested / 8)) * nodes / (nodes + 10)
