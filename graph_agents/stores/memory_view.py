"""Reading the in-memory store: its arrays, and the view that searches them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from graph_agents.stores.protocol import Edges, Node, Relation, Step

if TYPE_CHECKING:
    from graph_agents.stores.memory import MemoryStore


@dataclass(frozen=True)
class MemoryIndex:
    """Every edge in both directions, sorted by `slot`: node * number of steps + step.

    Value nodes are numbered after the graph's own, and a property's edge id is -1.
    """

    names: pl.Series
    spellings: pl.Series
    spelled: np.ndarray
    steps: dict[Step, int]
    relations: list[Relation]
    slot: np.ndarray
    target: np.ndarray
    edge: np.ndarray

    @property
    def size(self) -> int:
        return len(self.names)

    @classmethod
    def build(
        cls,
        names: pl.Series,
        visible: np.ndarray,
        aliases: pl.DataFrame,
        relations: list[Relation],
        edges: tuple[np.ndarray, ...],
        facts: list[pl.DataFrame],
    ) -> "MemoryIndex":
        source, target, relation, edge = edges
        if facts:
            rows = pl.concat(facts)
            values = rows["value"].unique().sort()
            source = np.r_[source, rows["owner"].to_numpy()]
            target = np.r_[target, len(names) + values.search_sorted(rows["value"]).to_numpy()]
            relation = np.r_[relation, rows["relation"].to_numpy()]
            edge = np.r_[edge, np.full(len(rows), -1, edge.dtype)]
            visible = np.r_[visible, np.ones(len(values), bool)]
            names = pl.concat([names, values], rechunk=True)

        slot = np.r_[source, target].astype(np.int64)
        slot *= len(relations)
        slot += np.r_[relation, relation]
        slot *= 2
        slot[len(source) :] += 1
        order = pl.Series(slot).arg_sort().to_numpy()
        slot.sort()

        named = pl.DataFrame({"value": names}).with_row_index("owner").filter(visible)
        spellings = pl.concat([named, aliases.select(named.columns)]).sort("value", "owner")
        steps = [Step(relation, forward) for relation in relations for forward in (True, False)]
        return cls(
            names=names,
            spellings=spellings["value"].rechunk(),
            spelled=spellings["owner"].to_numpy(),
            steps={step: i for i, step in enumerate(steps)},
            relations=relations,
            slot=slot,
            target=np.r_[target, source][order],
            edge=np.r_[edge, edge][order],
        )


class MemoryView:
    """A `GraphView`. The masks, where given, hold what a `where` filter lets through."""

    def __init__(
        self,
        store: "MemoryStore",
        index: MemoryIndex,
        node_mask: np.ndarray | None = None,
        edge_mask: np.ndarray | None = None,
    ) -> None:
        self._store = store
        self._index = index
        self._seen: dict[int, Node] = {}
        self._first_value = len(store.frames.keys)
        self._masks = None if node_mask is None or edge_mask is None else (node_mask, edge_mask)

    def relations(self) -> Sequence[Relation]:
        return self._index.relations

    def find(self, names: Sequence[str], *, values: bool = False) -> dict[str, list[int]]:
        wanted = pl.Series(names, dtype=pl.String)
        starts = self._index.spellings.search_sorted(wanted, "left").to_numpy()
        ends = self._index.spellings.search_sorted(wanted, "right").to_numpy()
        found = {}
        for i in np.flatnonzero(ends > starts).tolist():
            nodes = dict.fromkeys(self._index.spelled[starts[i] : ends[i]].tolist())
            if kept := [n for n in nodes if (values or n < self._first_value) and self._holds(n)]:
                found[names[i]] = kept
        return found

    def find_by_scan(self, texts: Sequence[str]) -> dict[str, list[int]]:
        return {}

    def find_keys(self, keys: Sequence[str]) -> dict[str, list[int]]:
        frames = self._store.frames
        return {
            frames.keys[node]: [node]
            for node in frames.keys.is_in(list(keys)).arg_true()
            if self._store.exposure.allows_node(frames.label_sets[frames.kinds[node]])
            and self._holds(node)
        }

    def similar_names(self, words: Sequence[str]) -> list[str]:
        return []

    def steps_at(self, nodes: np.ndarray) -> list[set[Step]]:
        steps = list(self._index.steps)
        slots = np.asarray(nodes, np.int64)[:, None] * len(steps) + np.arange(len(steps) + 1)
        present = np.diff(self._index.slot.searchsorted(slots)) > 0
        return [{steps[i] for i in np.flatnonzero(row)} for row in present]

    def follow(self, nodes: np.ndarray, step: Step, limit: int) -> Edges:
        nodes = np.asarray(nodes, np.int64)
        if step not in self._index.steps:
            return Edges(nodes[:0], nodes[:0], nodes[:0])
        slots = nodes * len(self._index.steps) + self._index.steps[step]
        starts = self._index.slot.searchsorted(slots)
        counts = self._index.slot.searchsorted(slots + 1) - starts
        order = counts.argsort(kind="stable")
        starts, counts = starts[order], counts[order]
        if self._masks is None:  # a filter must see every edge before the limit cuts them
            counts = np.clip(limit + 1 - (counts.cumsum() - counts), 0, counts)
        rows = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        return self._edges(rows, limit)

    def sample(self, relation: Relation, limit: int) -> Edges:
        # A stride finds common relations at once; only rare ones need the full scan.
        for stride in (1009, 31, 1):
            steps = self._index.slot[::stride] % len(self._index.steps)
            rows = np.flatnonzero(steps == self._index.steps[Step(relation)]) * stride
            if len(rows) >= limit:
                break
        return self._edges(np.random.default_rng(0).permutation(rows), limit)

    def nodes(self, nodes: Sequence[int] | np.ndarray) -> list[Node]:
        wanted = np.asarray(nodes, np.int64).tolist()
        if new := [node for node in wanted if node not in self._seen]:
            frames, allows = self._store.frames, self._store.exposure.allows_label
            labels = [tuple(filter(allows, labels)) for labels in frames.label_sets]
            own = np.minimum(new, self._first_value - 1)
            columns = (_take(frames.keys, own.tolist()), _take(self._index.names, new))
            for node, key, name, kind in zip(
                new, *columns, frames.kinds[own].tolist(), strict=True
            ):
                is_value = node >= self._first_value
                self._seen[node] = (
                    Node(name, name, (), True) if is_value else Node(key, name, labels[kind])
                )
        return [self._seen[node] for node in wanted]

    def edge_properties(self, edge: int) -> dict[str, str]:
        owners, properties = self._store.edge_facts
        if not len(owners):
            return {}
        start, end = owners.searchsorted(np.array([edge, edge + 1]))
        found: dict[str, list[str]] = {}
        for _, name, value in properties[start:end].iter_rows():
            found.setdefault(name, []).append(value)
        return {name: ", ".join(values) for name, values in sorted(found.items())}

    def texts(self, nodes: Sequence[int] | np.ndarray, name: str) -> list[str | None]:
        return self._store.texts(np.asarray(nodes, np.int64), name)

    def _holds(self, node: int) -> bool:
        """Whether the filter lets a node through. A value needs an owner that it lets through."""
        if self._masks is None:
            return True
        if node < self._first_value:
            return bool(self._masks[0][node])
        start, end = self._index.slot.searchsorted(
            np.array([node, node + 1]) * len(self._index.steps)
        )
        return bool(self._masks[0][self._index.target[start:end]].any())

    def _edges(self, rows: np.ndarray, limit: int) -> Edges:
        index = self._index
        if self._masks is not None:
            nodes, edges = self._masks
            source = index.slot[rows] // len(index.steps)
            rows = rows[nodes[source] & nodes[index.target[rows]] & edges[index.edge[rows]]]
        kept = rows[:limit]
        source = index.slot[kept] // len(index.steps)
        return Edges(
            source, index.target[kept].astype(np.int64), index.edge[kept], len(rows) > limit
        )


def _take(column: pl.Series, rows: list[int]) -> list[str]:
    """A gather costs as much as some fifty single look-ups before it starts."""
    return [column.item(row) for row in rows] if len(rows) < 50 else column.gather(rows).to_list()
