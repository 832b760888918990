"""Whether Chroma would serve the labeler better than exact search of a sample.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m benchmarks.labeler_search
"""

from unittest.mock import patch

import numpy as np

from benchmarks.labeler_graphs import SEEDS, load, row, run
from benchmarks.vector_search import generated, timed
from graph_agents.evaluation.labeler import split
from graph_agents.labeling import similar
from graph_agents.parallel.workers import Workers

QUERIES = 2_000


def cost(size):
    """CPU milliseconds for each node of a graph of `size` nodes, building included."""
    text, rows, costs = generated(size, np.random.default_rng(0)), np.arange(size), []
    for chroma in (None, True):
        pool, building = timed(similar.Pool, text, rows, similar.MAX_SEARCHED, chroma, Workers())
        _, searching = timed(pool.search, text[:QUERIES], rows[:QUERIES])
        costs.append(f"{1000 * (building / size + searching / QUERIES):.2f}")
    row(size, *costs)


def accuracy(name, share):
    """On validation nodes, when only this share of each kind of node is searched."""
    graph = load(name)
    splits = [split(graph, seed)[:2] for seed in SEEDS]
    known, searched = int(share * len(splits[0][0])), int(share * len(graph.ids))
    with patch.multiple(similar, MAX_POOL=known, MAX_SEARCHED=searched):
        right = [run(graph, train, validation)[1] for train, validation in splits]
    row(name, f"{share:.0%}", 100 * np.mean(right))


if __name__ == "__main__":
    row("nodes", "exact search of a sample, ms a node", "Chroma, ms a node")
    for size in (10_000, 30_000):
        cost(size)
    row("graph", "share searched", "accuracy")
    for share in (1, 0.1):
        accuracy("cora", share)
