"""The public graphs, and the ways in which the labeler's benchmarks hide their labels."""

from functools import cache

import numpy as np

from benchmarks.data import DATA
from graph_agents import open_graph
from graph_agents.evaluation.labeler import answers, hiding, split
from graph_agents.evaluation.labeler_baselines import Task
from graph_agents.labeling.labeler import NodeLabeler
from graph_agents.labeling.text_graph import read_graph
from graph_agents.vectors.embedding import Embedder

GRAPHS = ("cora", "citeseer", "webkb", "arxiv2023")
SEEDS = range(5)


@cache
def load(name):
    folder = DATA / "nodes" / name
    store = open_graph(nodes=folder / "nodes.csv.gz", edges=folder / "edges.csv.gz")
    return read_graph(store, "label", ["text"], ())


def task(graph):
    vectors = Embedder().embed(graph.texts)
    return Task(graph.texts, vectors, graph.edges, graph.labels, len(graph.classes))


def known_and_test(graph, seed, per_class=None):
    """80% of the labels, or only `per_class` of each class from the training part."""
    train, validation, test = split(graph, seed)
    if per_class is None:
        return np.concatenate([train, validation]), test
    classes = range(len(graph.classes))
    return np.concatenate([train[graph.labels[train] == c][:per_class] for c in classes]), test


def run(graph, known, test, **options):
    """Label the test rows. Returns the result, which were right, and their confidences."""
    result = NodeLabeler(hiding(graph, known), **options).run([graph.ids[row] for row in test])
    guess, confidences = answers(graph, result, test)
    return result, guess == graph.labels[test], confidences


def row(*cells):
    """Print a row of a Markdown table."""
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
