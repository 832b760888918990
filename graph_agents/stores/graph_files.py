"""Graphs from a triples file, or from a nodes file and an edges file."""

import numpy as np
import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.files.tables import ROW, read_table
from graph_agents.stores.frames import GraphFrames, no_properties

DEFAULT_RELATION = "linked_to"

_HEAD = ("head", "source", "subject", "from", "src", "start", "source id", "h", "s")
_TAIL = ("tail", "target", "object", "to", "dst", "end", "target id", "t", "o")
_RELATION = ("relation", "predicate", "relationship", "type", "rel", "edge type", "r", "p")


def read_triples(path: PathLike) -> GraphFrames:
    """A node per distinct name. Further columns are properties of the edge."""
    columns = {"head": _HEAD, "relation": _RELATION, "tail": _TAIL}
    table = read_table(path, columns, keep_rest=True, headerless=True, row_numbers=True)
    _require_cells(path, table, *columns)
    table = table.rename({"head": "source", "tail": "target"})
    keys = pl.concat([table["source"].unique(), table["target"].unique()]).unique().sort()
    return _frames(keys, table, no_properties())


def read_nodes_and_edges(nodes: PathLike, edges: PathLike) -> GraphFrames:
    """A node per row of `nodes`, whose further columns are its properties."""
    table = read_table(nodes, {"id": ("key", "node", "node id")}, keep_rest=True, row_numbers=True)
    _require_cells(nodes, table, "id")
    table = table.unique(pl.exclude(ROW), maintain_order=True)
    for row, key in table.filter(~pl.col("id").is_first_distinct()).select(ROW, "id").iter_rows():
        raise InputError(f"{nodes}, row {row}: id {key!r} is on an earlier row that differs.")
    ends, relation = {"source": _HEAD, "target": _TAIL}, {"relation": _RELATION}
    links = read_table(edges, ends, relation, keep_rest=True, row_numbers=True)
    _require_cells(edges, links, "source", "target")
    for end in ends:
        unknown = links.filter(~links[end].is_in(table["id"].implode()))
        for row, key in unknown.select(ROW, end).iter_rows():
            raise InputError(f"{edges}, row {row}: {end} {key!r} is not an id in {nodes}.")
    links = links.with_columns(pl.col("relation").fill_null(DEFAULT_RELATION))
    return _frames(table["id"], links, _long(table.drop("id", ROW)))


def _frames(keys: pl.Series, links: pl.DataFrame, node_properties: pl.DataFrame) -> GraphFrames:
    rows = pl.int_range(len(keys), dtype=pl.UInt32, eager=True)
    links = (
        links.drop(ROW)
        .with_columns(
            pl.col("source", "target").replace_strict(keys, rows, return_dtype=pl.UInt32),
            pl.col("relation").cast(pl.Categorical),
        )
        .unique(maintain_order=True)
    )
    edges = links.select("source", "target", "relation")
    kinds = np.zeros(len(keys), np.int32)
    return GraphFrames(keys, edges, [()], kinds, node_properties, _long(links.drop(edges.columns)))


def _long(table: pl.DataFrame) -> pl.DataFrame:
    owner = pl.int_range(pl.len(), dtype=pl.UInt32)
    parts = [
        pl.DataFrame({"value": column}).select(owner=owner, name=pl.lit(column.name), value="value")
        for column in table
    ]
    return pl.concat([no_properties(), *parts]).drop_nulls()


def _require_cells(path: PathLike, table: pl.DataFrame, *columns: str) -> None:
    for column in columns:
        for row in table[ROW].filter(table[column].is_null()):
            raise InputError(f"{path}, row {row}: the {column} is empty.")
