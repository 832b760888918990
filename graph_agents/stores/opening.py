"""`open_graph`: one call from whatever holds a graph to a store."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.stores import graph_files, graph_objects
from graph_agents.stores.exposure import Exposure
from graph_agents.stores.frames import GraphFrames
from graph_agents.stores.memory import MemoryStore
from graph_agents.stores.protocol import GraphStore


def open_graph(
    source: Any = None,
    *,
    nodes: PathLike | None = None,
    edges: PathLike | None = None,
    auth: tuple[str, str] | None = None,
    database: str | None = None,
    key: str | None = None,
    labels: Collection[str] | None = None,
    relations: Collection[str] | None = None,
    properties: Collection[str] | None = None,
    hide: Collection[str] = (),
    names: str | Mapping[str, str] | None = None,
    aliases: Collection[str] = (),
) -> GraphStore:
    """Open a graph for reading.

    Args:
        source: A Neo4j URI, driver or `Neo4jGraph`; a triples file; a folder with a `nodes` and an
            `edges` file; a NetworkX graph or `NetworkxEntityGraph`; a PyG `Data`; a list of
            `GraphDocument` or of `(head, relation, tail)`; or a store, which is returned as it is.
        nodes: A file with an `id` column, given with `edges` in place of `source`.
        edges: A file with `source`, `target` and, optionally, `relation`.
        auth: Neo4j's user and password. By default, `NEO4J_USERNAME` and `NEO4J_PASSWORD`.
        database: By default `NEO4J_DATABASE`, else the user's home database.
        key: The property that identifies a Neo4j node. By default, a uniqueness constraint's.
        labels: Read only nodes with one of these labels.
        relations: Read only these relationship types.
        properties: Read only these properties, names included. By default, all but those that
            look like secrets.
        hide: Labels, relationship types and properties never to read.
        names: The property that holds the display name, or one for each label. By default it is
            found from a sample.
        aliases: Properties that hold other names, beside the usual ones such as `aliases`.
    """
    exposure = Exposure(labels, relations, properties, hide, names or {}, aliases, key)
    if source is None and nodes is not None and edges is not None:
        return MemoryStore(graph_files.read_nodes_and_edges(nodes, edges, exposure.hide), exposure)
    if source is None or nodes is not None or edges is not None:
        raise InputError("Give either a graph, or both a nodes file and an edges file.")
    if isinstance(source, GraphStore):
        if exposure != Exposure():
            raise InputError("This graph is already open: give its options where it was opened.")
        return source
    driver = getattr(source, "_driver", source)  # a Neo4jGraph keeps its driver there
    if is_uri(source) or hasattr(driver, "session"):
        return _open_neo4j(driver, auth, database or getattr(source, "_database", None), exposure)
    return MemoryStore(_frames(source, exposure), exposure)


def is_uri(source: Any) -> bool:
    return isinstance(source, str) and re.match(r"[A-Za-z][\w+]+://", source) is not None


def _open_neo4j(
    source: Any, auth: tuple[str, str] | None, database: str | None, exposure: Exposure
) -> GraphStore:
    import neo4j

    from graph_agents.stores.neo4j import Neo4jStore
    from graph_agents.stores.neo4j_connection import Connection

    if isinstance(source, str):
        connection = Connection.open(source, auth, database)
    elif isinstance(source, neo4j.Driver):
        connection = Connection(source, database)
    else:
        raise InputError("Pass a synchronous Neo4j driver or a URI; async calls work with either.")
    try:
        return Neo4jStore(connection, exposure)
    except BaseException:
        connection.close()
        raise


def _frames(source: Any, exposure: Exposure) -> GraphFrames:
    if isinstance(source, str | os.PathLike):
        if (path := Path(source).expanduser()).is_dir():
            return graph_files.read_folder(path, exposure.hide)
        return graph_files.read_triples(source)
    if hasattr(source, "get_triples"):
        return graph_objects.from_triples((h, r, t) for h, t, r in source.get_triples())
    if hasattr(source, "is_multigraph"):
        return graph_objects.from_networkx(source)
    if hasattr(source, "edge_stores"):
        return graph_objects.from_pyg(source)
    if hasattr(source, "relationships"):
        return graph_objects.from_graph_documents([source])
    if isinstance(source, list | tuple):
        if all(hasattr(item, "relationships") for item in source):
            return graph_objects.from_graph_documents(source)
        if all(isinstance(item, list | tuple) and len(item) == 3 for item in source):
            return graph_objects.from_triples(source)
    raise InputError(f"Cannot open a {type(source).__name__} as a graph.")
