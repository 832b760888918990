"""Small and large inputs for the timing table, written as users' files. All are generated."""

import json
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import generated_graphs as generated

SIZES = {
    "small": {"edges": 1_000, "nodes": 300, "outcomes": 200},
    "large": {"edges": 1_000_000, "nodes": 5_000, "outcomes": 3_000},
}
PRICES = {"small": 0.1, "large": 2.0}
_TOPICS = {
    "billing": "invoice refund charge card payment receipt",
    "access": "password login account locked reset code",
    "delivery": "parcel courier late address tracking lost",
}


def sentences(count: int, seed: int) -> tuple[list[str], list[str]]:
    """Short texts in which half the words tell the topic, and those topics."""
    rng, words = np.random.default_rng(seed), " ".join(_TOPICS.values()).split()
    topics = [list(_TOPICS)[i % len(_TOPICS)] for i in range(count)]
    mixed = ([*rng.choice(_TOPICS[topic].split(), 4), *rng.choice(words, 4)] for topic in topics)
    return [" ".join(rng.permutation(text)) for text in mixed], topics


def write_inputs(folder: Path, edges: int, nodes: int, outcomes: int) -> None:
    generated.write_triples(folder / "triples.tsv", edges)

    texts, topics = sentences(nodes, seed=0)
    labels = [topic if i % 2 else None for i, topic in enumerate(topics)]
    table = pl.DataFrame({"id": range(nodes), "text": texts, "label": labels})
    table.write_csv(folder / "nodes.csv")
    links = generated.edges(generated.EDGES_PER_NODE * nodes).drop("relation")
    links.write_csv(folder / "edges.csv")

    texts, topics = sentences(outcomes, seed=1)
    pl.DataFrame({"id": range(outcomes), "query": texts}).write_csv(folder / "queries.csv")
    scores = [
        {"id": i, "model": name, "score": int(name == "large" or topic != "billing")}
        for i, topic in enumerate(topics)
        for name in PRICES
    ]
    pl.DataFrame(scores).write_csv(folder / "outcomes.csv")
    models = [
        {"name": name, "input_price_per_mtok": price, "output_price_per_mtok": price}
        for name, price in PRICES.items()
    ]
    (folder / "models.json").write_text(json.dumps(models))
