"""Time and memory on generated graphs with skewed degrees, after embedding.

Each size runs in a process of its own, from files. Times are CPU seconds:

    OMP_NUM_THREADS=1 python -m benchmarks.labeler_scale [NODES ...]
"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from langchain_core.embeddings import Embeddings

from benchmarks.labeler_graphs import row
from graph_agents import open_graph
from graph_agents.labeling.labeler import NodeLabeler
from graph_agents.vectors.embedding import Embedder

CLASSES, WORDS, WORDS_PER_NODE, EDGES_PER_NODE, DIMENSIONS = 20, 20_000, 20, 5, 384


class WordSums(Embeddings):
    """A text is the sum of its words' random vectors."""

    def __init__(self):
        self.table = np.random.default_rng(0).standard_normal((WORDS, DIMENSIONS), np.float32)

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        return self.table[[int(word[1:]) for word in text.split() if word[1:].isdigit()]].sum(0)


def generate(folder, size):
    """Write a graph with a fifth of its labels missing, embed it, and return the true labels."""
    rng = np.random.default_rng(0)
    labels = np.arange(size) % CLASSES
    words = (WORDS * rng.random((size, WORDS_PER_NODE)) ** 3).astype(int)
    telling = rng.random(words.shape) < 0.15
    words = np.where(telling, words // CLASSES * CLASSES + labels[:, None], words)
    texts = [" ".join(f"w{word}" for word in text) for text in words.tolist()]
    source = rng.integers(size, size=EDGES_PER_NODE * size)
    target = (size * rng.random(len(source)) ** 3).astype(int)  # a few nodes draw many edges
    alike = rng.random(len(source)) < 0.4
    target = np.where(alike, target // CLASSES * CLASSES + labels[source], target) % size

    names = [f"class {label}" for label in labels]
    shown = [
        name if known else None for name, known in zip(names, rng.random(size) < 0.8, strict=True)
    ]
    pl.DataFrame({"id": range(size), "text": texts, "label": shown}).write_csv(folder / "nodes.csv")
    pl.DataFrame({"source": source, "target": target}).write_csv(folder / "edges.csv")
    Embedder(WordSums()).embed(texts)
    return names


def label(folder, truth):
    started = time.process_time()
    graph = open_graph(nodes=folder / "nodes.csv", edges=folder / "edges.csv")
    result = NodeLabeler(graph, embeddings=WordSums()).run()
    seconds = time.process_time() - started
    right = np.mean([node["label"] == truth[int(key)] for key, node in result.labels.items()])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return seconds, peak, 100 * right, len(result.weights)


if __name__ == "__main__":
    row("nodes", "seconds", "peak GB", "accuracy", "layers", "time against the first")
    times = []
    for size in map(int, sys.argv[1:] or (30_000, 300_000)):
        with tempfile.TemporaryDirectory() as name:
            os.environ["GRAPH_AGENTS_CACHE"] = name
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
                truth = pool.submit(generate, Path(name), size).result()
                figures = pool.submit(label, Path(name), truth).result()
        times.append(figures[0])
        row(size, *figures, times[-1] / times[0])
