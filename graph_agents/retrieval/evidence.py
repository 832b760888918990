"""Evidence beside the paths: values for a condition that was not applied, and source texts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from graph_agents.retrieval.paths import Path
from graph_agents.retrieval.schema import Schema
from graph_agents.stores.graph_objects import SOURCE_LABEL, SOURCE_RELATION, SOURCE_TEXT
from graph_agents.stores.protocol import GraphView, Relation, Step

MAX_FACT_STEPS = 16
MAX_SOURCES = 3
_VALUES_PER_FACT = 5
_MAX_EDGES = 2_000


def facts(
    view: GraphView, schema: Schema, paths: Sequence[Path], asked: np.ndarray, *, numeric: bool
) -> dict[str, dict[str, str]]:
    """The values of the paths' nodes, those nearest to the question's words first.

    Args:
        asked: The vectors of the question's words.
        numeric: Whether only numbers and dates are of use.
    """
    links = [link for path in paths for link in path]
    nodes = np.unique([end for link in links for end in (link.source, link.target)])
    used = {schema.index[step] for link in links for step in (link.step, link.step.reversed())}
    beside = schema.tensors.together[sorted(used)].amax(0).numpy()
    nearness = (schema.tensors.names[:, 1].numpy() @ asked.T).max(1)
    wanted = [
        i
        for i in np.argsort(-nearness.repeat(2), kind="stable")
        if beside[i]
        and (
            schema.ends[i].is_quantity
            if numeric
            else schema.steps[i].forward or nearness[i // 2] > 0.4
        )
    ]
    found: dict[int, dict[str, str]] = {}
    for step in (schema.steps[i] for i in wanted[:MAX_FACT_STEPS]):
        edges = view.follow(nodes, step, _MAX_EDGES)
        values: dict[int, set[str]] = {}
        for source, target in zip(edges.source.tolist(), view.nodes(edges.target), strict=True):
            values.setdefault(source, set()).add(target.name)
        for source, names in values.items():
            more = ", ..." * (len(names) > _VALUES_PER_FACT)
            listed = ", ".join(sorted(names)[:_VALUES_PER_FACT]) + more
            found.setdefault(source, {})[str(step)] = listed
    described = view.nodes(list(found))
    namesakes = Counter(node.name for node in described)
    return {
        node.name if namesakes[node.name] == 1 else f"{node.name} ({node.key})": values
        for node, values in zip(described, found.values(), strict=True)
    }


def sources(view: GraphView, schema: Schema, paths: Sequence[Path]) -> list[str]:
    """The source chunks that mention both ends of the most edges on the paths."""
    step = Step(Relation(SOURCE_RELATION), forward=False)
    if step not in schema.index or schema.profiles[step].label != SOURCE_LABEL:
        return []
    pairs = {(link.source, link.target) for path in paths for link in path}
    edges = view.follow(np.unique(list(pairs)), step, _MAX_EDGES)
    mentioned: dict[int, set[int]] = {}
    for node, chunk in zip(edges.source.tolist(), edges.target.tolist(), strict=True):
        mentioned.setdefault(chunk, {chunk}).add(node)
    support = Counter(c for c, nodes in mentioned.items() for pair in pairs if nodes >= set(pair))
    chunks = [chunk for chunk, _ in support.most_common(MAX_SOURCES)]
    return [text for text in view.texts(chunks, SOURCE_TEXT) if text]
