"""A store's graph as the labeler needs it: a text and perhaps a label per node, and the edges."""

import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from graph_agents.errors import InputError
from graph_agents.labeling.classes import Classes, ClassList
from graph_agents.stores.protocol import GraphStore, NodeTable, Relation, Step

MAX_TEXT_READ = 20_000  # characters; a text's topic is plain long before that
MAX_LINKS_READ = 1000  # of each relation and direction, for a node that is labelled alone
GUESS_SUFFIX = "_predicted"

_LABEL_NAMES = ("label", "class", "category", "topic")
_TEXT_NAMES = ("title", "name", "text", "abstract", "summary", "description", "content", "body")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextGraph:
    ids: list[str]
    texts: list[str]
    labels: np.ndarray  # a place in `classes` per node, or -1
    edges: np.ndarray  # a row of (source, target, place in `relations`) per edge
    relations: list[str]
    classes: Classes
    label_property: str
    text_properties: Sequence[str]  # when there are none, a node's id is its text
    bystanders: np.ndarray  # true for the nodes of kinds that the classes do not apply to

    @cached_property
    def rows(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.ids)}

    @cached_property
    def digest(self) -> str:
        """Changes when anything that labelling depends on does."""
        digest = hashlib.sha256(self.labels.tobytes() + self.edges.tobytes())
        for texts in (self.ids, self.texts, self.classes.descriptions):
            for start in range(0, len(texts), 10_000):
                digest.update(json.dumps(texts[start : start + 10_000]).encode())
        return digest.hexdigest()

    def rows_to_label(self, nodes: Sequence[str] | None) -> list[int]:
        """Those of `nodes`, or of all but the bystanders, that have no label."""
        if isinstance(nodes, str):
            raise InputError("Give the nodes as a list of ids.")
        for key in set(nodes or ()) - self.rows.keys():
            raise InputError(f"No node has the id {key!r}.")
        if nodes is None:
            return np.flatnonzero((self.labels < 0) & ~self.bystanders).tolist()
        return [row for row in sorted({self.rows[key] for key in nodes}) if self.labels[row] < 0]

    def label_of(self, row: int) -> str | None:
        return self.classes.names[self.labels[row]] if self.labels[row] >= 0 else None


@dataclass(frozen=True)
class Newcomer:
    """One node, read apart from the graph. Its links are rows of (0, node, relation)."""

    id: str
    text: str
    label: str | None
    outgoing: np.ndarray
    incoming: np.ndarray


def read_graph(
    store: GraphStore, label: str | None, text: Sequence[str], classes: ClassList
) -> TextGraph:
    """Read the whole graph. `label` may also be a relation, from a node to its class."""
    exposed = store.exposed()
    properties = exposed["properties"]
    label = _label_property(label, properties)
    others = [name for name in properties if name != label and GUESS_SUFFIX not in name]
    named = [_spelled(name, properties) for name in text]
    if label in named:
        raise InputError(f"{label!r} cannot be both the label and the text.")
    usual = [found for name in _TEXT_NAMES if (found := _spelled(name, others)) in others]

    table = store.table([label, *(named or usual or others)])
    if label not in properties and label in table.relations:
        table = _with_relation_as_label(table, label)
    for name, needed in [(label, not classes), *((name, True) for name in named)]:
        if needed and not any(table.columns[name]):
            raise InputError(
                f"No node has a value for {name!r}. The graph's properties: "
                f"{', '.join(properties) or 'none'}. Name the right one with label= or "
                "--label; with no labels at all, name the classes."
            )
    sources = named or usual or [name for name in others if _is_prose(table.columns[name])]
    if not (named or usual):
        logger.info("Taking each node's text from: %s.", ", ".join(sources) or "its id")

    known = Classes(table.columns[label], classes)
    numbers = {spelling: known.number(spelling) for spelling in set(table.columns[label])}
    columns = [table.columns[name] for name in sources] or [[*map(_as_name, table.keys)]]
    labels = np.array([numbers[spelling] for spelling in table.columns[label]])
    return TextGraph(
        ids=table.keys,
        texts=[joined(parts) for parts in zip(*columns, strict=True)],
        labels=labels,
        edges=np.stack([table.source, table.target, table.relation], axis=1).astype(np.int32),
        relations=table.relations,
        classes=known,
        label_property=label,
        text_properties=sources,
        bystanders=_bystanders(table.kinds, labels >= 0, label),
    )


def read_newcomer(store: GraphStore, graph: TextGraph, key: str) -> Newcomer:
    """Read one node's text and its links to the nodes of `graph`, and nothing else."""
    with store.read() as view:
        found = view.find_keys([key]).get(key, [])
        if len(found) != 1:
            raise InputError(f"{len(found) or 'No'} nodes have the id {key!r}.")
        node = np.array(found)
        parts = [view.texts(node, name)[0] for name in graph.text_properties] or [_as_name(key)]
        [label] = view.texts(node, graph.label_property)
        links: dict[bool, list[tuple[int, int, int]]] = {True: [], False: []}
        steps = view.steps_at(node)[0]
        for number, name in enumerate(graph.relations):
            for step in {Step(Relation(name), way) for way in links} & steps:
                others = view.nodes(view.follow(node, step, MAX_LINKS_READ).target)
                keys = [other.key for other in others if other.key != key]
                links[step.forward] += [(0, graph.rows[k], number) for k in keys if k in graph.rows]
    outgoing, incoming = (np.array(rows, int).reshape(-1, 3) for rows in links.values())
    label = (label or "").strip() or (
        graph.label_of(graph.rows[key]) if key in graph.rows else None
    )
    return Newcomer(key, joined(parts), label, outgoing, incoming)


def joined(parts: Iterable[str | None]) -> str:
    return ". ".join(part.strip() for part in parts if part and part.strip())[:MAX_TEXT_READ]


def _bystanders(kinds: list[tuple[str, ...]], known: np.ndarray, label: str) -> np.ndarray:
    """Where only papers have a topic, authors are evidence and get none."""
    distinct = {kind: set(kind) for kind in set(kinds)}
    on_all = set.intersection(*distinct.values()) if distinct else set()
    taught = set().union(*set(compress(kinds, known))) - on_all
    others = {kind for kind, own in distinct.items() if own - on_all and not own & taught}
    if not (taught and others):
        return np.zeros(len(kinds), bool)
    names = ", ".join(sorted(set().union(*others) - on_all))
    logger.info("These kinds of node never have %r, and are not labelled: %s.", label, names)
    return np.array([kind in others for kind in kinds])


def _label_property(given: str | None, properties: Sequence[str]) -> str:
    usual = (_spelled(name, properties) for name in _LABEL_NAMES)
    label = _spelled(given, properties) if given else None
    label = label or next((name for name in usual if name in properties), _LABEL_NAMES[0])
    if label.endswith(GUESS_SUFFIX) and f"{label}_by" in properties:
        raise InputError(f"{label!r} holds an earlier run's guesses, which are not known labels.")
    return label


def _spelled(name: str, properties: Sequence[str]) -> str:
    """The graph's own spelling of a property's name."""
    same = (found for found in properties if found.casefold() == name.casefold())
    return name if name in properties else next(same, name)


def _as_name(key: str) -> str | None:
    """An id is worth reading only if it is mostly letters."""
    return key if 2 * sum(map(str.isalpha, key)) > len(key) else None


def _is_prose(values: Sequence[str | None]) -> bool:
    """Tells a text from a date, a code, or a tag such as train or test."""
    sample = [value for value in values if value][:1000]
    wordy = sum(sum(map(str.isalpha, value[:100])) >= 8 for value in sample)
    return wordy > len(sample) / 2 and len(set(sample)) > len(sample) / 2


def _with_relation_as_label(table: NodeTable, relation: str) -> NodeTable:
    """Turn each such edge into its source's label. The classes themselves stop being nodes."""
    is_label = table.relation == table.relations.index(relation)
    labels: list[str | None] = [None] * len(table.keys)
    for source, target in zip(table.source[is_label], table.target[is_label], strict=True):
        labels[source] = labels[source] or table.keys[target]
    kept = ~np.isin(np.arange(len(labels)), table.target[is_label])
    rows, renumbered = np.flatnonzero(kept), np.cumsum(kept) - 1
    edges = kept[table.source] & kept[table.target]
    columns = {**table.columns, relation: labels}
    return replace(
        table,
        keys=[table.keys[row] for row in rows],
        kinds=[table.kinds[row] for row in rows],
        columns={name: [values[row] for row in rows] for name, values in columns.items()},
        source=renumbered[table.source[edges]],
        target=renumbered[table.target[edges]],
        relation=table.relation[edges],
    )
