"""Generated graphs of people, with skewed degrees."""

from pathlib import Path

import numpy as np
import polars as pl

EDGES_PER_NODE = 5
RELATIONS = ("mentor", "friend", "rival", "sponsor", "neighbour")
_SYLLABLES = "ba ko mi ru te lo va ne si du ga pe".split()


def name(node: int) -> str:
    """A distinct two-word name for each number below 35 million."""
    parts = [_SYLLABLES[node // 12**place % 12] for place in range(7)]
    return f"{''.join(parts[:3])} {''.join(parts[3:])}".title()


def edges(count: int) -> pl.DataFrame:
    """Sources are uniform; a target's chance falls as a power of its number."""
    rng, nodes = np.random.default_rng(0), count // EDGES_PER_NODE
    return pl.DataFrame(
        {
            "source": rng.integers(nodes, size=count),
            "relation": rng.integers(len(RELATIONS), size=count),
            "target": (nodes * rng.random(count) ** 3).astype(int),
        }
    )


def write_triples(path: Path, count: int) -> None:
    names = pl.Series(map(name, range(count // EDGES_PER_NODE)))
    source, relation, target = edges(count)
    relations = pl.Series(RELATIONS)
    columns = {"head": names[source], "relation": relations[relation], "tail": names[target]}
    pl.DataFrame(columns).write_csv(path, separator="\t")


def questions(nodes: int, count: int) -> list[str]:
    """One to three hops from random people."""
    rng = np.random.default_rng(1)
    chains = (" of the ".join(rng.choice(RELATIONS, 1 + i % 3)) for i in range(count))
    return [f"Who is the {chain} of {name(int(rng.integers(nodes)))}?" for chain in chains]
