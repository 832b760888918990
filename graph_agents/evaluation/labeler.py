"""Hide some of a graph's labels, and score the labeler on them beside the baselines."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graph_agents.errors import InputError
from graph_agents.labeling.labeler import NodeLabeler
from graph_agents.labeling.result import LabelResult
from graph_agents.labeling.text_graph import TextGraph
from graph_agents.vectors.embedding import Embedder

MIN_LABELS = 10
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Score:
    method: str
    accuracy: float
    macro_f1: float
    seconds: float  # after embedding; a baseline's include its tuning
    calibration_error: float | None = None


def hiding(graph: TextGraph, known: np.ndarray) -> TextGraph:
    """The graph with only the labels of the `known` rows."""
    labels = np.full_like(graph.labels, -1)
    labels[known] = graph.labels[known]
    return replace(graph, labels=labels)


def split(graph: TextGraph, seed: int, held_out: float = 0.2) -> list[np.ndarray]:
    """Train, validation and test rows. The labeler takes the first two as one."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(graph.labels >= 0))
    known = min(int((1 - held_out) * len(rows)), len(rows) - 1)
    return np.split(rows, [int(0.75 * known), known])


def answers(
    graph: TextGraph, result: LabelResult, rows: Sequence[int] | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The class (-1 where it abstained) and the confidence that a run gave to each row."""
    nodes = [result.labels[graph.ids[row]] for row in rows]
    classes = [graph.classes.number(node["label"]) for node in nodes]
    return np.array(classes), np.array([node["confidence"] for node in nodes])


def calibration_error(confidences: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    bins = (confidences * _CALIBRATION_BINS).astype(int).clip(max=_CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def evaluate_labeler(
    graph: TextGraph, *, held_out: float = 0.2, seed: int = 0, **options: Any
) -> list[Score]:
    """Each baseline is tuned on a quarter of the visible labels, then trained on them all.

    Args:
        graph: From `NodeLabeler.read`.
        options: For `NodeLabeler`.
    """
    from sklearn.metrics import f1_score

    from graph_agents.evaluation.labeler_baselines import Task, baselines

    if not 0 < held_out <= 0.9:
        raise InputError(f"The share to hold out is above 0 and at most 0.9, not {held_out}.")
    train, validation, test = split(graph, seed, held_out)
    if len(train) + len(validation) < MIN_LABELS or len(set(graph.labels[train])) < 2:
        raise InputError(f"Scoring needs {MIN_LABELS} visible labels or more, of several classes.")
    known, truth = np.concatenate([train, validation]), graph.labels[test]
    vectors = Embedder(options.get("embeddings")).embed([text or "-" for text in graph.texts])

    def score(method: str, guess: np.ndarray, started: float) -> Score:
        f1 = f1_score(truth, guess, labels=np.unique(truth), average="macro", zero_division=0)
        return Score(method, float(np.mean(guess == truth)), f1, time.perf_counter() - started)

    started = time.perf_counter()
    result = NodeLabeler(hiding(graph, known), **options).run([graph.ids[row] for row in test])
    guess, confidences = answers(graph, result, test)
    error = calibration_error(confidences, guess == truth)
    scores = [replace(score("Labeler", guess, started), calibration_error=error)]

    task = Task(graph.texts, vectors, graph.edges, graph.labels, len(graph.classes))
    for name, baseline in baselines(task).items():
        started = time.perf_counter()
        guess = baseline.predict(known, baseline.tune(train, validation))
        scores.append(score(name, guess[test], started))
    return scores
