"""What every graph store offers, and the plain values it answers with."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

Scalar = str | int | float | bool
Where = Mapping[str, Scalar]


class Relation(NamedTuple):
    """A relationship type or, when `owner` is set, a scalar property of the nodes with that label.

    A property leads from its node to a value node. Equal values are one node. The owner of a
    property on nodes with no label is the empty string.
    """

    name: str
    owner: str | None = None


class Step(NamedTuple):
    """One hop: a relation, followed along or against its stored direction."""

    relation: Relation
    forward: bool = True

    def reversed(self) -> "Step":
        return Step(self.relation, not self.forward)

    def __str__(self) -> str:
        return self.relation.name if self.forward else f"~{self.relation.name}"


class Node(NamedTuple):
    key: str
    name: str
    labels: tuple[str, ...] = ()
    is_value: bool = False


@dataclass(frozen=True)
class Edges:
    """The edges of one step. `source` holds the nodes it was taken from, whatever its direction."""

    source: np.ndarray
    target: np.ndarray
    ids: np.ndarray
    truncated: bool = False


@dataclass(frozen=True)
class NodeTable:
    """The whole graph as columns. `source` and `target` index `keys`; `relation`, `relations`."""

    keys: list[str]
    columns: dict[str, list[str | None]]
    source: np.ndarray
    target: np.ndarray
    relation: np.ndarray
    relations: list[str]
    kinds: list[tuple[str, ...]]  # each node's labels


class GraphView(Protocol):
    """One consistent read. Nodes and edges are integers that mean nothing outside the view."""

    def relations(self) -> Sequence[Relation]:
        """Every relation that may be read right now."""

    def find(self, names: Sequence[str], *, values: bool = False) -> dict[str, list[int]]:
        """The nodes with exactly these names or aliases; with `values`, the value nodes too.

        A live store looks only for the values that its `names` last listed.
        """

    def find_by_scan(self, texts: Sequence[str]) -> dict[str, list[int]]:
        """What `find` can miss because it is new. It may scan, so it is the last resort."""

    def find_keys(self, keys: Sequence[str]) -> dict[str, list[int]]:
        """The nodes with these keys."""

    def similar_names(self, words: Sequence[str]) -> list[str]:
        """Names that the database's own full-text indexes find for these words."""

    def steps_at(self, nodes: np.ndarray) -> list[set[Step]]:
        """For each node, a set that holds every step it can take. A hub's may hold more."""

    def follow(self, nodes: np.ndarray, step: Step, limit: int) -> Edges:
        """At most `limit` edges. Nodes with the fewest come first, so a hub crowds out no other."""

    def sample(self, relation: Relation, limit: int) -> Edges:
        """Some edges of a relation, from anywhere in the graph."""

    def nodes(self, nodes: Sequence[int] | np.ndarray) -> list[Node]:
        """Key, name and labels of nodes that this view has returned."""

    def edge_properties(self, edge: int) -> dict[str, str]:
        """The scalar properties of an edge that this view has returned."""

    def texts(self, nodes: Sequence[int] | np.ndarray, name: str) -> list[str | None]:
        """One property of each node, as text of any length."""


@runtime_checkable
class GraphStore(Protocol):
    """A graph. Property values are read as text, whatever their stored type."""

    @property
    def identity(self) -> str:
        """Tells this graph, and what may be read of it, from others. It holds no secret."""

    def read(self, where: Where | None = None) -> AbstractContextManager[GraphView]:
        """A view that holds only the nodes whose properties equal those in `where`."""

    def exposed(self) -> dict[str, list[str]]:
        """The `labels`, `relations` and `properties` that can be read."""

    def names(self, limit: int) -> list[str]:
        """Up to `limit` distinct names, aliases and short property values."""

    def table(self, properties: Sequence[str]) -> NodeTable:
        """Every node with the given properties, at any length, and every edge."""

    def check_writable(self) -> None:
        """Raise `InputError` if `write` would be refused."""

    def write(self, rows: Mapping[str, Mapping[str, Scalar | None]]) -> int:
        """Set properties on nodes by key, in batches; `None` removes one. Counts nodes written."""

    def close(self) -> None:
        """Release what the store opened. A driver that the user lent stays open."""
