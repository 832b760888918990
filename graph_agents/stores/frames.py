"""A graph as columns: what every file and in-memory source is turned into."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

_PROPERTY_SCHEMA = {"owner": pl.UInt32, "name": pl.String, "value": pl.String}


def no_properties() -> pl.DataFrame:
    return pl.DataFrame(schema=_PROPERTY_SCHEMA)


@dataclass(frozen=True)
class GraphFrames:
    """Nodes are the rows of `keys` and edges the rows of `edges`.

    Attributes:
        keys: A distinct text per node.
        edges: `source` and `target` rows, and a categorical `relation`.
        label_sets: The distinct combinations of labels.
        kinds: Each node's place in `label_sets`.
        node_properties: `owner` row, `name` and text `value`; a list has a row per item.
        edge_properties: The same for edges.
    """

    keys: pl.Series
    edges: pl.DataFrame
    label_sets: list[tuple[str, ...]]
    kinds: np.ndarray
    node_properties: pl.DataFrame = field(default_factory=no_properties)
    edge_properties: pl.DataFrame = field(default_factory=no_properties)


def from_records(
    nodes: Mapping[str, tuple[Iterable[str], Mapping[str, Any]]],
    edges: Iterable[tuple[str, str, str, Mapping[str, Any]]],
) -> GraphFrames:
    """Frames from `key: (labels, properties)` and `(head, relation, tail, properties)` records."""
    row = {key: i for i, key in enumerate(nodes)}
    sets: dict[tuple[str, ...], int] = {}
    kinds = [sets.setdefault(tuple(sorted(labels)), len(sets)) for labels, _ in nodes.values()]
    listed = list(edges)
    return GraphFrames(
        keys=pl.Series(list(nodes), dtype=pl.String),
        edges=pl.DataFrame(
            [(row[head], row[tail], relation) for head, relation, tail, _ in listed],
            schema={"source": pl.UInt32, "target": pl.UInt32, "relation": pl.Categorical},
            orient="row",
        ),
        label_sets=list(sets),
        kinds=np.array(kinds, np.int32),
        node_properties=_long(properties for _, properties in nodes.values()),
        edge_properties=_long(properties for *_, properties in listed),
    )


def as_text(value: Any) -> str:
    """A scalar as Cypher's `toString` writes it, so that both stores agree."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def _long(records: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    rows = [
        (owner, str(name), text)
        for owner, properties in enumerate(records)
        for name, value in properties.items()
        for text in _texts(value)
    ]
    return pl.DataFrame(rows, schema=_PROPERTY_SCHEMA, orient="row")


def _texts(value: Any) -> list[str]:
    """Scalars and lists of text are kept. Vectors, nested data and missing values are not."""
    if isinstance(value, list | tuple | set):
        return [item for item in value if isinstance(item, str)]
    scalar = isinstance(value, str | int | float | np.generic) or hasattr(value, "isoformat")
    return [as_text(value)] if scalar and value == value else []  # NaN is not equal to itself
