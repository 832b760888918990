"""Writing an in-memory graph to Neo4j."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

import polars as pl

from graph_agents.errors import InputError
from graph_agents.progress import progress
from graph_agents.stores.cypher import quoted
from graph_agents.stores.memory import MemoryStore
from graph_agents.stores.neo4j_connection import BULK_SECONDS, Connection
from graph_agents.stores.opening import open_graph

LABEL = "Entity"
BATCH = 10_000


def load_graph(
    graph: Any, into: str, *, auth: tuple[str, str] | None = None, database: str | None = None
) -> tuple[int, int]:
    """Write a file's or an object's graph to the Neo4j at `into`; return its node and edge counts.

    Nodes get the label `Entity` and are merged on a unique `id`, so a load that was cut short can
    be run again. Nothing is deleted.
    """
    store = open_graph(graph)
    if not isinstance(store, MemoryStore):
        raise InputError("The graph to load must be a file or an object in memory.")
    if store.exposure != type(store.exposure)():
        raise InputError("Loading writes the whole graph: open it without options.")
    statements = list(_statements(store))  # every name is checked before anything is written
    with closing(Connection.open(into, auth, database)) as connection:
        _write(connection, statements)
    return len(store.frames.keys), len(store.frames.edges)


def _write(connection: Connection, statements: list[tuple[str, pl.DataFrame]]) -> None:
    for statement in (
        f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{LABEL}) REQUIRE n.id IS UNIQUE",
        f"CREATE INDEX IF NOT EXISTS FOR (n:{LABEL}) ON (n.name)",
        "CALL db.awaitIndexes(3600)",
    ):
        with connection.transaction(write=True, seconds=BULK_SECONDS) as run:
            run(statement)
    with progress("Loading", sum(len(rows) for _, rows in statements)) as advance:
        for statement, rows in statements:
            for batch in rows.iter_slices(BATCH):
                with connection.transaction(write=True, seconds=BULK_SECONDS) as run:
                    run(f"UNWIND $rows AS row {statement}", rows=_values(batch))
                advance(len(batch))


def _statements(store: MemoryStore) -> Iterator[tuple[str, pl.DataFrame]]:
    frames = store.frames
    nodes = pl.DataFrame({"key": frames.keys, "kind": frames.kinds})
    for (kind,), rows in _with_properties(nodes, frames.node_properties).group_by("kind"):
        labels = "".join(f", n:{quoted(label)}" for label in frames.label_sets[kind])
        merge = f"MERGE (n:{LABEL} {{id: row[0]}}) ON CREATE SET n.name = row[0]"
        yield f"{merge} SET n += row[1], n.id = row[0]{labels}", rows.drop("kind")
    edges = frames.edges.with_columns(
        source=frames.keys.gather(frames.edges["source"]),
        target=frames.keys.gather(frames.edges["target"]),
    )
    for (name,), rows in _with_properties(edges, frames.edge_properties).group_by("relation"):
        # Edges between the same nodes stay apart where their properties differ.
        statement = f"""MATCH (n:{LABEL} {{id: row[0]}}) MATCH (m:{LABEL} {{id: row[1]}})
            WHERE NOT EXISTS {{ (n)-[r:{quoted(name)}]->(m) WHERE properties(r) = row[2] }}
            CREATE (n)-[r:{quoted(name)}]->(m) SET r = row[2]"""
        yield statement, rows.drop("relation")


def _with_properties(rows: pl.DataFrame, properties: pl.DataFrame) -> pl.DataFrame:
    listed = properties.group_by("owner", "name").agg("value")
    grouped = listed.group_by("owner").agg(properties=pl.struct("name", "value"))
    joined = rows.with_row_index("owner").join(grouped, "owner", "left", maintain_order="left")
    return joined.drop("owner")


def _values(batch: pl.DataFrame) -> list[list[Any]]:
    def as_map(properties: list[dict[str, Any]] | None) -> dict[str, Any]:
        return {
            p["name"]: p["value"][0] if len(p["value"]) == 1 else p["value"]
            for p in properties or []
        }

    return [[*keys, as_map(properties)] for *keys, properties in batch.iter_rows()]
