"""The in-memory store: sorted arrays, searched by bisection."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np
import polars as pl

from graph_agents.errors import InputError
from graph_agents.stores.exposure import (
    MAX_NAME_LENGTH,
    MAX_VALUE_LENGTH,
    Exposure,
    LabelLayout,
    PropertySample,
)
from graph_agents.stores.frames import GraphFrames, as_text
from graph_agents.stores.memory_view import MemoryIndex, MemoryView
from graph_agents.stores.protocol import GraphView, NodeTable, Relation, Scalar, Where

_IS_SHORT = pl.col("value").str.len_chars() <= MAX_VALUE_LENGTH


class MemoryStore:
    """A read-only graph in this process. `open_graph` makes one from a file or an object."""

    def __init__(self, frames: GraphFrames, exposure: Exposure) -> None:
        self.frames = frames
        self.exposure = exposure
        allowed = np.array([exposure.allows_node(labels) for labels in frames.label_sets], bool)
        self._visible = allowed[frames.kinds]
        if not self._visible.any():
            raise InputError("The graph is empty: it has no node that may be read.")
        names = frames.edges["relation"].unique().cast(pl.String)
        self._types = sorted(filter(exposure.allows_relation, names))

    def __repr__(self) -> str:
        return f"MemoryStore({len(self.frames.keys):,} nodes, {len(self.frames.edges):,} edges)"

    @cached_property
    def identity(self) -> str:
        frames = self.frames
        content = (
            frames.keys.hash().sum(),
            frames.edges.select("source", "target").hash_rows().sum(),
        )
        described = repr((content, self.exposed(), self.exposure))
        return "memory:" + hashlib.sha256(described.encode()).hexdigest()

    @contextmanager
    def read(self, where: Where | None = None) -> Iterator[GraphView]:
        if not where:
            yield MemoryView(self, self._index)
            return
        nodes = np.ones(self._index.size, bool)
        edges = np.ones(len(self.frames.edges) + 1, bool)  # the last stands for every property
        for name, value in where.items():
            wanted = pl.col("value") == as_text(value)
            equal = np.zeros(len(self._visible), bool)
            equal[_owners(self.frames.node_properties, name, wanted)] = True
            nodes[: len(equal)] &= equal
            edges[_owners(self.frames.edge_properties, name, ~wanted)] = False
        yield MemoryView(self, self._index, nodes, edges)

    def exposed(self) -> dict[str, list[str]]:
        properties = self.frames.node_properties
        present = properties.filter(self._visible[properties["owner"].to_numpy()])["name"].unique()
        return {
            "labels": [label for label in self._layouts if label],
            "relations": list(self._types),
            "properties": sorted(filter(self.exposure.allows_property, present)),
        }

    def names(self, limit: int) -> list[str]:
        names = self._index.spellings.unique(maintain_order=True)
        return names.filter(names.str.len_chars() <= MAX_NAME_LENGTH).head(limit).to_list()

    def table(self, properties: Sequence[str]) -> NodeTable:
        kept = np.flatnonzero(self._visible)
        row = np.cumsum(self._visible) - 1
        source, target, relation, _ = self._edges()
        kinds = [tuple(filter(self.exposure.allows_label, each)) for each in self.frames.label_sets]
        return NodeTable(
            keys=self.frames.keys.gather(kept).to_list(),
            columns={name: self.texts(kept, name) for name in properties},
            source=row[source],
            target=row[target],
            relation=relation.astype(np.int64),
            relations=list(self._types),
            kinds=[kinds[kind] for kind in self.frames.kinds[kept].tolist()],
        )

    def texts(self, nodes: np.ndarray, name: str) -> list[str | None]:
        """One property of each node; the items of a list are joined."""
        if not self.exposure.allows_property(name, named=True):
            return [None] * len(nodes)
        wanted = pl.DataFrame({"owner": nodes}, schema={"owner": pl.UInt32})
        values = self.frames.node_properties.filter(pl.col("name") == name)
        joined = values.join(wanted, on="owner", how="semi", maintain_order="left")
        joined = joined.group_by("owner").agg(pl.col("value").str.join(", "))
        return wanted.join(joined, on="owner", how="left", maintain_order="left")["value"].to_list()

    @cached_property
    def edge_facts(self) -> tuple[np.ndarray, pl.DataFrame]:
        """The edge properties that may be read, in order of their edges, and those edges."""
        properties = self.frames.edge_properties
        allowed = list(filter(self.exposure.allows_property, properties["name"].unique()))
        kept = properties.filter(pl.col("name").is_in(allowed), _IS_SHORT)
        kept = kept.sort("owner", maintain_order=True)
        return kept["owner"].to_numpy().astype(np.int64), kept

    def check_writable(self) -> None:
        raise InputError("Only a Neo4j graph can be written to; this one is in memory.")

    def write(self, rows: Mapping[str, Mapping[str, Scalar | None]]) -> int:
        self.check_writable()
        return 0

    def close(self) -> None:
        """Nothing is held open."""

    def _edges(self) -> tuple[np.ndarray, ...]:
        """Source, target, place in `_types` and row of each edge that may be read."""
        edges = self.frames.edges
        source, target = edges["source"].to_numpy(), edges["target"].to_numpy()
        codes = edges["relation"].cast(pl.Enum(self._types), strict=False).to_physical()
        kept = codes.is_not_null().to_numpy() & self._visible[source] & self._visible[target]
        rows = np.flatnonzero(kept).astype(np.int32)
        return source[kept], target[kept], codes.fill_null(0).to_numpy()[kept], rows

    @cached_property
    def _short_properties(self) -> dict[str, pl.DataFrame]:
        """Each label's properties without the blobs. Nodes with no label are under ""."""
        short = self.frames.node_properties.filter(_IS_SHORT)
        kinds = self.frames.kinds[short["owner"].to_numpy()]
        members: dict[str, list[int]] = {}
        for kind, labels in enumerate(self.frames.label_sets):
            if self.exposure.allows_node(labels):
                for label in filter(self.exposure.allows_label, labels) if labels else [""]:
                    members.setdefault(label, []).append(kind)
        return {label: short.filter(np.isin(kinds, members[label])) for label in sorted(members)}

    @cached_property
    def _layouts(self) -> dict[str, LabelLayout]:
        layouts = {}
        for label, properties in self._short_properties.items():
            usage = properties.group_by("name").agg(
                nodes=pl.col("owner").n_unique(), distinct=pl.col("value").n_unique()
            )
            # Every node here has a key to go by, so only a name-like property may replace it.
            sample = [PropertySample(name, n, d, is_text=False) for name, n, d in usage.iter_rows()]
            layouts[label] = self.exposure.lay_out(label, sample, key=None)
        return layouts

    @cached_property
    def _index(self) -> MemoryIndex:
        """Built on the first read: labelling a whole graph never needs it."""
        names = self.frames.keys.clone()
        relations = [Relation(name) for name in self._types]
        aliases, facts = [], []
        for label, layout in reversed(self._layouts.items()):  # the first label's name stands
            properties = self._short_properties[label]
            named = properties.filter(pl.col("name").is_in([layout.name]))
            names.scatter(named["owner"], named["value"])
            aliases.append(properties.filter(pl.col("name").is_in(layout.aliases)))
        for label, layout in self._layouts.items():
            for name in layout.facts:
                rows = self._short_properties[label].filter(pl.col("name") == name)
                facts.append(rows.with_columns(relation=pl.lit(len(relations), pl.UInt32)))
                relations.append(Relation(name, label))
        return MemoryIndex.build(
            names, self._visible, pl.concat(aliases), relations, self._edges(), facts
        )


def _owners(properties: pl.DataFrame, name: str, condition: pl.Expr) -> np.ndarray:
    return properties.filter(pl.col("name") == name, condition)["owner"].to_numpy()
