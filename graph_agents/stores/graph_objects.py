"""Graphs from objects the user already has. None of their libraries is imported."""

from collections.abc import Iterable, Mapping
from typing import Any

from graph_agents.errors import InputError
from graph_agents.stores.frames import GraphFrames, from_records
from graph_agents.stores.graph_files import DEFAULT_RELATION

# How langchain-neo4j stores the text that a graph was extracted from.
SOURCE_LABEL, SOURCE_RELATION, SOURCE_TEXT = "Document", "MENTIONS", "text"

_Nodes = dict[str, tuple[Iterable[str], Mapping[str, Any]]]


def from_triples(triples: Iterable[tuple[Any, Any, Any]]) -> GraphFrames:
    edges = dict.fromkeys((str(head), str(relation), str(tail)) for head, relation, tail in triples)
    names = sorted({name for head, _, tail in edges for name in (head, tail)})
    return from_records(dict.fromkeys(names, ((), {})), ((*edge, {}) for edge in edges))


def from_networkx(graph: Any) -> GraphFrames:
    """A node's `labels` or `type` is its label; an edge's `relation`, `type` or `label` its own."""
    nodes: _Nodes = {}
    for node, data in graph.nodes(data=True):
        properties = dict(data)
        labels = _take(properties, "labels", "type") or ()
        nodes[str(node)] = (
            map(str, labels) if isinstance(labels, list | tuple | set) else [str(labels)],
            properties,
        )
    if len(nodes) < len(graph):
        raise InputError("Two nodes of the graph have the same key once written as text.")
    edges = []
    for head, tail, data in graph.edges(data=True):
        properties = dict(data)
        relation = _take(properties, "relation", "type", "label") or DEFAULT_RELATION
        edges.append((str(head), str(relation), str(tail), properties))
    return from_records(nodes, edges)


def from_pyg(data: Any) -> GraphFrames:
    """Lists and one-dimensional tensors with an item per node are properties; keys are rows."""
    if hasattr(data, "to_homogeneous"):
        raise InputError("A HeteroData cannot be read as it is: pass its to_homogeneous().")
    count = data.num_nodes or 0
    columns = {
        name: value.tolist() if hasattr(value, "tolist") else value
        for name, value in data.items()
        if not name.startswith("edge_")
        and (isinstance(value, list) or getattr(value, "ndim", 0) == 1)
        and len(value) == count
    }
    nodes: _Nodes = {
        str(i): ((), {name: column[i] for name, column in columns.items()}) for i in range(count)
    }
    heads, tails = ([], []) if data.edge_index is None else data.edge_index.tolist()
    if not all(0 <= end < count for end in heads + tails):
        raise InputError(f"The graph's edge_index names a node outside its {count:,}.")
    types = getattr(data, "edge_type", [DEFAULT_RELATION] * len(heads))
    types = types.tolist() if hasattr(types, "tolist") else types
    rows = zip(heads, types, tails, strict=True)
    return from_records(nodes, ((str(h), str(r), str(t), {}) for h, r, t in rows))


def from_graph_documents(documents: Iterable[Any]) -> GraphFrames:
    """Nodes merge by id. Each source text becomes a node that mentions what was found in it."""
    labels: dict[str, set[str]] = {}
    properties: dict[str, dict[str, Any]] = {}
    edges: dict[tuple[str, str, str], Mapping[str, Any]] = {}
    for number, document in enumerate(documents, start=1):
        ends = [end for link in document.relationships for end in (link.source, link.target)]
        found = [*document.nodes, *ends]
        for node in found:
            labels.setdefault(str(node.id), set()).add(node.type)
            properties.setdefault(str(node.id), {"id": str(node.id)}).update(node.properties)
        for link in document.relationships:
            edges[str(link.source.id), link.type, str(link.target.id)] = link.properties
        if document.source is not None:
            key = f"{SOURCE_LABEL} #{number}"
            labels[key] = {SOURCE_LABEL}
            text = document.source.page_content
            properties[key] = {**document.source.metadata, "id": key, SOURCE_TEXT: text}
            edges.update({(key, SOURCE_RELATION, str(node.id)): {} for node in found})
    nodes: _Nodes = {key: (labels[key], properties[key]) for key in labels}
    return from_records(nodes, ((*edge, values) for edge, values in edges.items()))


def _take(properties: dict[str, Any], *names: str) -> Any:
    return next((properties.pop(name) for name in names if name in properties), None)
