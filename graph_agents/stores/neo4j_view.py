"""Reading Neo4j inside one transaction, which is as long as its element ids last.

Each query's text depends on one step at most, so the server plans it once and reuses the plan.
A search tries many steps from the same few nodes, so all the edges of those are read at once.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graph_agents.stores import cypher
from graph_agents.stores.cypher import quoted
from graph_agents.stores.exposure import MAX_VALUE_LENGTH
from graph_agents.stores.neo4j_catalog import Catalog, Run
from graph_agents.stores.protocol import Edges, Node, Relation, Step

MAX_SAME_NAME = 1_000
MAX_TEXT_LENGTH = 1_000_000
_HUB_DEGREE = 2_000
_FEW_NODES, _FEW_EDGES = 6, 40  # more rows would cost more than the round trips they save
_BY_ID = "UNWIND $ids AS id MATCH (n) WHERE elementId(n) = id"

KnownValues = Mapping[str, Sequence[Relation]]  # each value, and the properties that have it


class _Surroundings(NamedTuple):
    """A node's property names, and the rows that `follow` would give for each of its steps."""

    keys: list[str]
    rows: dict[Step, list[list[Any]]]


class Neo4jView:
    """A `GraphView`. It numbers nodes and edges as it meets them."""

    def __init__(self, run: Run, catalog: Catalog, known_values: Callable[[], KnownValues]) -> None:
        self._known_values = known_values
        self._run = run
        self._catalog = catalog
        self._visible = cypher.visible("m", catalog.exposure)
        self._numbers: dict[tuple[str, bool], int] = {}
        self._ids: list[str] = []
        self._nodes: list[Node] = []
        self._edge_properties: list[list[Any]] = []
        self._surroundings: dict[str, _Surroundings | None] = {}

    def relations(self) -> Sequence[Relation]:
        return self._catalog.relations

    def find(self, names: Sequence[str], *, values: bool = False) -> dict[str, list[int]]:
        covered = self._catalog.covered
        found = self._lookup([p for p in self._catalog.spellings() if p not in covered], names)
        wanted: dict[Relation, list[str]] = {}
        for text in names if values else ():
            for fact in self._known_values().get(text, ()):
                wanted.setdefault(fact, []).append(text)
        for text, nodes in self._find_values(wanted).items():
            found[text] = [*found.get(text, ()), *nodes]
        return found

    def find_by_scan(self, texts: Sequence[str]) -> dict[str, list[int]]:
        values = self._find_values(dict.fromkeys(self._catalog.quick_facts, texts))
        return values | self._lookup(self._catalog.covered, texts)

    def find_keys(self, keys: Sequence[str]) -> dict[str, list[int]]:
        found = self._lookup(list(self._catalog.keys.items()), keys)
        query = f"""UNWIND $ids AS id MATCH (m) WHERE elementId(m) = id AND {self._visible}
            RETURN {self._catalog.describe("m")}"""
        if ids := [key for key in keys if re.fullmatch(r"\d+:[0-9a-f-]{36}:\d+", key)]:
            found |= {row[0]: [self._node(*row)] for row in self._run(query, ids=ids)}
        return found

    def similar_names(self, words: Sequence[str]) -> list[str]:
        # Lower-case letters and digits hold no Lucene syntax: its operators are upper-case.
        terms = re.findall(r"[^\W_]+", " ".join(words).lower())
        if not terms or not self._catalog.indexes.full_text:
            return []
        rows = self._run(
            f"""UNWIND $indexes AS index
            CALL db.index.fulltext.queryNodes(index, $terms, {{limit: 50}}) YIELD node AS m
            WHERE {self._visible} RETURN {self._catalog.describe("m")}""",
            indexes=self._catalog.indexes.full_text,
            terms=" ".join(f"{term}~1" if len(term) > 3 else term for term in terms),
        )
        return [name for _, _, name, _ in rows if name]

    def steps_at(self, nodes: np.ndarray) -> list[set[Step]]:
        relations = self.relations()
        types = {Step(r, way) for r in relations if r.owner is None for way in (True, False)}
        facts = {Step(r) for r in relations if r.owner is not None}
        query = f"""{_BY_ID} RETURN id, keys(n), CASE WHEN COUNT {{ (n)--() }} <= {_HUB_DEGREE}
            THEN [COLLECT {{ MATCH (n)-[r]->() RETURN DISTINCT type(r) }},
                  COLLECT {{ MATCH (n)<-[r]-() RETURN DISTINCT type(r) }}] END"""
        ids = [self._ids[n] for n in nodes if not self._nodes[n].is_value]
        listed = {
            i: (near.keys, set(near.rows)) for i in ids if (near := self._surroundings.get(i))
        }
        unread = [i for i in ids if i not in listed]
        for element, keys, ways in self._run(query, ids=unread) if unread else []:
            linked = types  # a hub's edges are too many to list
            if ways:
                linked = {Step(Relation(t), way == 0) for way in (0, 1) for t in ways[way]}
            listed[element] = keys, linked
        found = {}
        for element, (keys, linked) in listed.items():
            node = self._numbers[element, False]
            own = {Step(Relation(key, label)) for key in keys for label in self._nodes[node].labels}
            found[node] = (linked & types) | (own & facts)
        to_owners = {step.reversed() for step in facts}
        return [to_owners if self._nodes[n].is_value else found.get(n, set()) for n in nodes]

    def follow(self, nodes: np.ndarray, step: Step, limit: int) -> Edges:
        name, owner = step.relation
        from_values = owner is not None and not step.forward
        ids = [self._ids[n] for n in nodes if self._nodes[n].is_value == from_values]
        if not ids or step.relation not in self.relations():
            return self._edges([], limit)
        if owner is None and (near := self._around(ids)):
            by_node = sorted(near.items(), key=lambda item: len(item[1].rows.get(step, ())))
            known = [
                (self._numbers[i, False], r) for i, at in by_node for r in at.rows.get(step, ())
            ]
            return self._edges(known, limit)
        if owner is None:
            edge = "-[{}:{}]->" if step.forward else "<-[{}:{}]-"
            match = f"""{_BY_ID}
                WITH n, id ORDER BY COUNT {{ (n){edge.format("", quoted(name))}() }}
                MATCH (n){edge.format("r", quoted(name))}(m)
                WHERE {self._visible} AND {cypher.visible_edge("r")}"""
            columns = f"id, {self._catalog.describe('m')}, {self._edge_columns()}"
        elif step.forward:
            match = f"""{_BY_ID} AND n:{quoted(owner)}
                UNWIND {cypher.texts(f"n.{quoted(name)}")} AS text"""
            columns = "id, text"
        else:
            match = f"""MATCH (m:{quoted(owner)})
                WHERE {self._catalog.is_among("m", owner, name, "$ids")} AND {self._visible}
                UNWIND [t IN {cypher.texts(f"m.{quoted(name)}")} WHERE t IN $ids] AS id"""
            columns = f"id, {self._catalog.describe('m')}, []"
        # One record that holds every row is much cheaper for the driver than a record a row.
        query = f"{match} WITH [{columns}] AS row LIMIT $limit RETURN collect(row)"
        [[rows]] = self._run(query, ids=ids, limit=limit + 1, allowed=self._catalog.properties)
        return self._edges([(self._numbers[row[0], from_values], row[1:]) for row in rows], limit)

    def sample(self, relation: Relation, limit: int) -> Edges:
        name, owner = relation
        head = cypher.visible("n", self._catalog.exposure)
        if owner is None:
            match = f"""MATCH (n)-[r:{quoted(name)}]->(m)
                WHERE {head} AND {self._visible} AND {cypher.visible_edge("r")}"""
            tail = f"{self._catalog.describe('m')}, []"
        else:
            match = f"""MATCH (n:{quoted(owner)}) WHERE {head}
                UNWIND {cypher.texts(f"n.{quoted(name)}")} AS text"""
            tail = "text"
        # Neighbouring records are alike, so take every tenth of a longer run.
        query = f"""{match} WITH [{self._catalog.describe("n")}, {tail}] AS row LIMIT $limit * 10
            WITH collect(row) AS rows
            RETURN [i IN range(0, size(rows) - 1, size(rows) / ($limit + 1) + 1) | rows[i]]"""
        [[rows]] = self._run(query, limit=limit)
        return self._edges([(self._node(*row[:4]), row[4:]) for row in rows], limit)

    def nodes(self, nodes: Sequence[int] | np.ndarray) -> list[Node]:
        return [self._nodes[node] for node in nodes]

    def edge_properties(self, edge: int) -> dict[str, str]:
        return {
            name: ", ".join(texts) for name, texts in sorted(self._edge_properties[edge]) if texts
        }

    def texts(self, nodes: Sequence[int] | np.ndarray, name: str) -> list[str | None]:
        found = {}
        if self._catalog.exposure.allows_property(name, named=True):
            query = f"{_BY_ID} RETURN id, {cypher.texts('n[$name]', MAX_TEXT_LENGTH)}"
            ids = [self._ids[n] for n in nodes if not self._nodes[n].is_value]
            found = {row[0]: ", ".join(row[1]) for row in self._run(query, ids=ids, name=name)}
        return [found.get(self._ids[node]) or None for node in nodes]

    def _around(self, ids: list[str]) -> dict[str, _Surroundings]:
        """The surroundings of all these nodes, or of none if they are too large."""
        unread = [i for i in ids if i not in self._surroundings]
        if len(unread) > _FEW_NODES or not all(self._surroundings.get(i, True) for i in ids):
            return {}
        if unread:
            self._surroundings |= dict.fromkeys(unread)
            lists = [
                f"""COLLECT {{ MATCH (n){edge}(m)
                WHERE type(r) IN $types AND {self._visible} AND {cypher.visible_edge("r")}
                RETURN [type(r), {self._catalog.describe("m")}, {self._edge_columns()}] }}"""
                for edge in ("-[r]->", "<-[r]-")
            ]
            query = f"""{_BY_ID} WITH n, id WHERE COUNT {{ (n)--() }} <= {_FEW_EDGES}
                RETURN id, keys(n), {", ".join(lists)}"""
            names = {"types": self._catalog.types, "allowed": self._catalog.properties}
            for element, keys, *ways in self._run(query, ids=unread, **names):
                rows: dict[Step, list[list[Any]]] = {}
                for forward, edges in zip((True, False), ways, strict=True):
                    for name, *row in edges:
                        rows.setdefault(Step(Relation(name), forward), []).append(row)
                self._surroundings[element] = _Surroundings(keys, rows)
        near = {i: each for i in ids if (each := self._surroundings[i])}
        return near if len(near) == len(set(ids)) else {}

    def _find_values(self, wanted: Mapping[Relation, Sequence[str]]) -> dict[str, list[int]]:
        """A value exists only if a node that this view may see holds it."""
        found = {}
        for fact, texts in wanted.items():
            label = fact.owner or ""
            query = f"""UNWIND $texts AS text WITH text WHERE EXISTS {{ MATCH (m:{quoted(label)})
                WHERE {self._catalog.is_among("m", label, fact.name, "[text]")} AND {self._visible}
                }} RETURN text"""
            for (text,) in self._run(query, texts=list(texts)):
                found[text] = [self._value(text)]
        return found

    def _lookup(
        self, places: Sequence[tuple[str, str]], texts: Sequence[str]
    ) -> dict[str, list[int]]:
        """The nodes that have one of the texts in one of the (label, property) places."""
        if not places or not texts:
            return {}
        branches = [
            f"""MATCH (m:{quoted(label)})
            WHERE {self._catalog.is_among("m", label, name, "$texts")} AND {self._visible}
            UNWIND [t IN {cypher.texts(f"m.{quoted(name)}")} WHERE t IN $texts] AS text
            RETURN text, m"""
            for label, name in places
        ]
        query = f"""CALL {{ {" UNION ".join(branches)} }}
            WITH text, collect(m)[..{MAX_SAME_NAME}] AS same
            RETURN text, [m IN same | [{self._catalog.describe("m")}]]"""
        rows = self._run(query, texts=list(texts))
        return {text: [self._node(*columns) for columns in same] for text, same in rows}

    def _edge_columns(self) -> str:
        return f"[k IN keys(r) WHERE k IN $allowed | [k, {cypher.texts('r[k]')}]]"

    def _edges(self, rows: list[tuple[int, list[Any]]], limit: int) -> Edges:
        """From each source node and its target: a value, or a node and the edge's properties."""
        kept = rows[:limit]
        first = len(self._edge_properties)
        targets = [self._value(t[0]) if len(t) == 1 else self._node(*t[:4]) for _, t in kept]
        self._edge_properties += [[] if len(t) == 1 else t[4] for _, t in kept]
        sources = np.array([source for source, _ in kept], np.int64)
        ids = np.arange(first, first + len(kept))
        return Edges(sources, np.array(targets, np.int64), ids, len(rows) > limit)

    def _node(self, element: str, key: str | None, name: str | None, labels: list[str]) -> int:
        if (element, False) not in self._numbers:
            shown = tuple(sorted(filter(self._catalog.exposure.allows_label, labels)))
            name = name or f"{shown[0] if shown else 'node'} #{key or element.rpartition(':')[2]}"
            self._add(element, Node(key or element, name[:MAX_VALUE_LENGTH], shown))
        return self._numbers[element, False]

    def _value(self, text: str) -> int:
        if (text, True) not in self._numbers:
            self._add(text, Node(text, text, (), True))
        return self._numbers[text, True]

    def _add(self, identifier: str, node: Node) -> None:
        self._numbers[identifier, node.is_value] = len(self._nodes)
        self._ids.append(identifier)
        self._nodes.append(node)
