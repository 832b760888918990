"""Graphs from a triples file, or from a nodes file and an edges file."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.files.tables import ROW, read_table
from graph_agents.stores.exposure import words_of
from graph_agents.stores.frames import GraphFrames, no_properties

DEFAULT_RELATION = "linked_to"

_HEAD = ("head", "source", "subject", "from", "src", "start", "source id", "start id", "h", "s")
_TAIL = ("tail", "target", "object", "to", "dst", "end", "target id", "end id", "t", "o")
_RELATION = ("relation", "predicate", "relationship", "type", "rel", "edge type", "r", "p")
_NODE_TYPE = ("type", "node type", "entity type", "kind")
_MOST_NODE_TYPES = 100  # a column with more values describes its nodes, and is no schema


def read_triples(path: PathLike) -> GraphFrames:
    """A node per distinct name. Further columns are properties of the edge."""
    columns = {"head": _HEAD, "relation": _RELATION, "tail": _TAIL}
    table = read_table(path, columns, keep_rest=True, headerless=True, row_numbers=True)
    _require_cells(path, table, *columns)
    table = table.rename({"head": "source", "tail": "target"})
    keys = pl.concat([table["source"].unique(), table["target"].unique()]).unique().sort()
    return _frames(keys, table, no_properties())


def read_folder(folder: Path, hide: Collection[str]) -> GraphFrames:
    """The folder's `nodes.*` and `edges.*`."""
    files = []
    for stem in "nodes", "edges":
        found = sorted(
            path for path in folder.iterdir() if path.name.lower().startswith(f"{stem}.")
        )
        if len(found) != 1:
            raise InputError(
                f"{folder} is a folder, so it needs one file such as {stem}.csv. "
                f"It has {', '.join(path.name for path in found) or 'none'}."
            )
        files += found
    return read_nodes_and_edges(files[0], files[1], hide)


def read_nodes_and_edges(
    nodes: PathLike, edges: PathLike, hide: Collection[str] = ()
) -> GraphFrames:
    """A node per row of `nodes`. Further columns are its properties, and `type` its label too."""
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
    frames = _frames(table["id"], links, _long(table.drop("id", ROW)))
    for column in table:
        is_type = words_of(column.name) in _NODE_TYPE and column.name not in hide
        if is_type and column.n_unique() <= _MOST_NODE_TYPES:
            return _with_labels(frames, column)
    return frames


def _with_labels(frames: GraphFrames, types: pl.Series) -> GraphFrames:
    names, kinds = np.unique(types.fill_null("").to_numpy(), return_inverse=True)
    label_sets: list[tuple[str, ...]] = [(name,) if name else () for name in names]
    return replace(frames, label_sets=label_sets, kinds=kinds.astype(np.int32))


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
