"""The Neo4j store. It holds no copy of the graph, and needs no APOC."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

import numpy as np
from neo4j.exceptions import Forbidden

from graph_agents.errors import InputError, StoreError
from graph_agents.parallel.workers import batched
from graph_agents.stores import cypher, neo4j_catalog
from graph_agents.stores.cypher import quoted
from graph_agents.stores.exposure import MAX_NAME_LENGTH, Exposure
from graph_agents.stores.frames import as_text
from graph_agents.stores.neo4j_catalog import Catalog, Indexes, Run
from graph_agents.stores.neo4j_connection import BULK_SECONDS, Connection
from graph_agents.stores.neo4j_view import MAX_TEXT_LENGTH, KnownValues, Neo4jView
from graph_agents.stores.protocol import GraphView, NodeTable, Relation, Scalar, Where

WRITE_BATCH = 5_000
_VALUE_SCAN_NODES = 100_000
_MAX_VALUES = 200_000


class Neo4jStore:
    """A live Neo4j database. `open_graph` makes one from a URI, a driver or a `Neo4jGraph`."""

    def __init__(self, connection: Connection, exposure: Exposure) -> None:
        self.connection = connection
        self.exposure = exposure
        self._catalog: Catalog | None = None
        self._values: KnownValues | None = None
        with connection.transaction() as run:
            [[self._database_id]] = run("CALL db.info() YIELD id RETURN id")
            visible = cypher.visible("n", exposure)
            if not run(f"MATCH (n) WHERE {visible} RETURN 1 LIMIT 1", where={}):
                raise InputError(
                    f"The graph at {connection.address} is empty: it has no node that may be read."
                )

    def __repr__(self) -> str:
        return f"Neo4jStore({self.connection.address})"

    @property
    def identity(self) -> str:
        described = repr((self._database_id, self.exposure))
        return "neo4j:" + hashlib.sha256(described.encode()).hexdigest()

    @contextmanager
    def read(self, where: Where | None = None) -> Iterator[GraphView]:
        texts = {name: as_text(value) for name, value in (where or {}).items()}
        with self.connection.transaction() as run:
            catalog = self._current(run)
            yield Neo4jView(
                partial(run, where=texts), catalog, partial(self._known_values, run, catalog)
            )

    def exposed(self) -> dict[str, list[str]]:
        with self.connection.transaction() as run:
            catalog = self._current(run)
        present = {name for _, name in catalog.stored_as}
        return {
            "labels": list(catalog.layouts),
            "relations": list(catalog.types),
            "properties": sorted(filter(self.exposure.allows_property, present)),
        }

    def names(self, limit: int) -> list[str]:
        self._catalog = None  # the caller is refreshing: see new indexes and properties too
        with self.connection.transaction(seconds=BULK_SECONDS) as run:
            catalog = self._current(run)
            neo4j_catalog.advise_indexes(catalog)
            self._values = None
            found = dict.fromkeys(self._known_values(run, catalog))
            for label, name in catalog.spellings():
                found |= dict.fromkeys(self._texts(run, label, name, max(limit - len(found), 0)))
        return list(found)[:limit]

    def table(self, properties: Sequence[str]) -> NodeTable:
        readable = [name for name in properties if self.exposure.allows_property(name, named=True)]
        with self.connection.transaction(seconds=BULK_SECONDS) as run:
            catalog = self._current(run)
            types = catalog.types
            nodes = run(
                f"""MATCH (n) WHERE {cypher.visible("n", self.exposure)}
                RETURN coalesce({catalog.key_of("n")}, elementId(n)) AS key, elementId(n),
                [name IN $names | {cypher.texts("n[name]", MAX_TEXT_LENGTH)}],
                [label IN labels(n) WHERE label IN $labels] ORDER BY key""",
                labels=list(catalog.layouts),
                names=readable,
                where={},
            )
            links = run(
                f"""MATCH (n) WHERE {cypher.visible("n", self.exposure)}
                RETURN elementId(n),
                [(n)-[r]->(m) WHERE type(r) IN $types | [elementId(m), type(r)]]""",
                types=types,
                where={},
            )
        keys = [key for key, *_ in nodes]
        if repeated := next((a for a, b in pairwise(keys) if a == b), None):
            raise InputError(
                f"Several nodes have the key {repeated!r}: pass a unique key, or fewer labels."
            )
        row = {element: i for i, (_, element, *_) in enumerate(nodes)}
        code = {name: i for i, name in enumerate(types)}
        edges = sorted(
            (row[head], row[tail], code[name])
            for head, tails in links
            for tail, name in tails
            if head in row and tail in row
        )
        columns: dict[str, list[str | None]] = {name: [None] * len(keys) for name in properties}
        for i, name in enumerate(readable):
            columns[name] = [", ".join(values[i]) or None for _, _, values, _ in nodes]
        source, target, relation = np.array(edges, np.int64).reshape(-1, 3).T
        kinds = [tuple(sorted(labels)) for *_, labels in nodes]
        return NodeTable(keys, columns, source, target, relation, types, kinds)

    def check_writable(self) -> None:
        self._keyed_catalog()

    def write(self, rows: Mapping[str, Mapping[str, Scalar | None]]) -> int:
        catalog = self._keyed_catalog()
        branches = [
            f"""MATCH (n:{quoted(label)}) WHERE {catalog.is_among("n", label, name, "$keys")}
            RETURN n"""
            for label, name in catalog.keys.items()
        ]
        query = f"""CALL {{ {" UNION ".join(branches)} }}
            WITH n, $rows[{catalog.key_of("n")}] AS values
            WHERE values IS NOT NULL AND {cypher.visible("n", self.exposure)}
            SET n += values RETURN count(n)"""
        written = 0
        for keys in batched(list(rows), WRITE_BATCH):
            batch = {key: dict(rows[key]) for key in keys}
            with self.connection.transaction(write=True, seconds=BULK_SECONDS) as run:
                written += run(query, keys=keys, rows=batch, where={})[0][0]
        return written

    def close(self) -> None:
        self.connection.close()

    def _known_values(self, run: Run, catalog: Catalog) -> KnownValues:
        """Where each value was seen, so that finding one scans no other property."""
        known = self._values
        if known is None:
            facts = [relation for relation in catalog.relations if relation.owner]
            places: dict[str, list[Relation]] = {}
            for fact in facts:
                texts = self._texts(run, fact.owner or "", fact.name, _VALUE_SCAN_NODES)
                for text in texts[: _MAX_VALUES // len(facts)]:
                    places.setdefault(text, []).append(fact)
            known = self._values = places
        return known

    def _texts(self, run: Run, label: str, name: str, nodes: int) -> list[str]:
        """The distinct values of a property, on at most so many nodes."""
        [[texts]] = run(
            f"""MATCH (n:{quoted(label)}) WHERE {cypher.visible("n", self.exposure)}
            WITH n LIMIT $nodes UNWIND {cypher.texts(f"n.{quoted(name)}", MAX_NAME_LENGTH)} AS text
            RETURN collect(DISTINCT text)""",
            nodes=nodes,
            where={},
        )
        return list(texts)

    def _keyed_catalog(self) -> Catalog:
        with self.connection.transaction() as run:
            catalog = self._current(run)
            keyless = run(
                f"""MATCH (n) WHERE {cypher.visible("n", self.exposure)}
                AND {catalog.key_of("n")} IS NULL RETURN 1 LIMIT 1""",
                where={},
            )
        if keyless:
            raise InputError(
                "Writing needs a lasting key on every node: name its property with key=, or "
                "create a uniqueness constraint."
            )
        return catalog

    def _current(self, run: Run) -> Catalog:
        [tokens] = run(neo4j_catalog.TOKENS_QUERY)
        catalog = self._catalog
        if catalog is None or catalog.tokens != tokens:
            catalog = neo4j_catalog.read_catalog(run, self.exposure, tokens, self._indexes())
            self._catalog = catalog
        return catalog

    def _indexes(self) -> Indexes:
        """Listed in a transaction of their own, because a reader may lack the right to."""
        try:
            with self.connection.transaction() as run:
                rows = run(
                    """SHOW INDEXES
                    YIELD name, type, labelsOrTypes, properties, owningConstraint, entityType, state
                    WHERE entityType = 'NODE' AND state = 'ONLINE'
                    RETURN name, type, labelsOrTypes, properties, owningConstraint"""
                )
        except StoreError as error:
            if not isinstance(error.__cause__, Forbidden):
                raise
            rows = []
        return neo4j_catalog.read_indexes(rows)
