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
_ENDS = {"source": _HEAD, "target": _TAIL}
_RELATION = ("relation", "predicate", "relationship", "type", "rel", "edge type", "r", "p")
_NODE_TYPE = ("type", "node type", "entity type", "kind")
_MOST_NODE_TYPES = 100  # a column with more values describes its nodes, and is no schema


def read_triples(path: PathLike) -> GraphFrames:
    """A node per distinct name. Further columns are properties of the edge."""
    columns = {"head": _HEAD, "relation": _RELATION, "tail": _TAIL}
    table = read_table(path, columns, keep_rest=True, headerless=True, row_numbers=True)
    _require_cells(path, table, *columns)
    # One pass numbers the names, and frees their text before anything else needs memory.
    names = pl.Categories.random()
    table = table.rename({"head": "source", "tail": "target"}).with_columns(
        pl.col("source", "target").cast(pl.Categorical(names)),
        pl.col("relation").cast(pl.Categorical),
    )
    keys = names.to_series().rename("key").to_frame().with_row_index("code")
    rows = np.zeros(len(keys), np.uint32)
    keys = keys.drop_nulls().sort("key")
    rows[keys["code"].to_numpy()] = np.arange(len(keys))
    table = table.with_columns(
        pl.lit(pl.Series(rows)).gather(pl.col(end).to_physical()).alias(end) for end in _ENDS
    )
    return _frames(keys["key"], table, no_properties())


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
    links = read_table(edges, _ENDS, {"relation": _RELATION}, keep_rest=True, row_numbers=True)
    _require_cells(edges, links, *_ENDS)
    for end in _ENDS:
        unknown = links.filter(~links[end].is_in(table["id"].implode()))
        for row, key in unknown.select(ROW, end).iter_rows():
            raise InputError(f"{edges}, row {row}: {end} {key!r} is not an id in {nodes}.")
    rows = pl.int_range(len(table), dtype=pl.UInt32, eager=True)
    links = links.with_columns(
        pl.col(*_ENDS).replace_strict(table["id"], rows, return_dtype=pl.UInt32),
        pl.col("relation").fill_null(DEFAULT_RELATION).cast(pl.Categorical),
    )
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
    links = _distinct(links.drop(ROW))
    edges = links.select("source", "target", "relation")
    kinds = np.zeros(len(keys), np.int32)
    return GraphFrames(keys, edges, [()], kinds, node_properties, _long(links.drop(edges.columns)))


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    """`unique` in order, in a third of its memory: only rows that share a hash are compared."""
    hashes = rows.hash_rows()
    ordered = np.sort(hashes.to_numpy())
    alike = hashes.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()).arg_true()
    kept = np.ones(len(rows), bool)
    kept[alike.to_numpy()] = (
        rows[alike].select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
    )
    return rows.filter(kept)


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
