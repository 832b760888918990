"""What a Neo4j database holds, learned from its catalogue and a bounded sample of each label."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from graph_agents.stores import cypher
from graph_agents.stores.cypher import quoted
from graph_agents.stores.exposure import Exposure, LabelLayout, PropertySample
from graph_agents.stores.protocol import Relation

logger = logging.getLogger(__name__)

SAMPLE_NODES = 2_000
QUICK_SCAN_NODES = 10_000  # scanning fewer takes a few milliseconds

Run = Callable[..., list[list[Any]]]

TOKENS_QUERY = """RETURN
    COLLECT { CALL db.labels() YIELD label RETURN label ORDER BY label },
    COLLECT { CALL db.relationshipTypes() YIELD relationshipType AS t RETURN t ORDER BY t },
    COLLECT { CALL db.propertyKeys() YIELD propertyKey AS k RETURN k ORDER BY k }"""


class Indexes(NamedTuple):
    """Each label's unique property, the indexed properties, and the full-text node indexes."""

    keys: dict[str, str]
    searchable: set[tuple[str, str]]
    full_text: list[str]


@dataclass(frozen=True)
class Catalog:
    """It is read again whenever `tokens`, the database's labels, types and keys, change."""

    exposure: Exposure
    tokens: list[list[str]]
    indexes: Indexes
    layouts: dict[str, LabelLayout]
    stored_as: dict[tuple[str, str], str | None]
    sizes: dict[str, int]
    covered: Sequence[tuple[str, str]] = ()  # spellings that another label's index finds too

    @cached_property
    def keys(self) -> dict[str, str]:
        """The property that identifies the nodes of each label that has one."""
        if self.exposure.key:
            return dict.fromkeys(self.layouts, self.exposure.key)
        allows = self.exposure.allows_property
        return {k: v for k, v in self.indexes.keys.items() if k in self.layouts and allows(v)}

    @cached_property
    def types(self) -> list[str]:
        return list(filter(self.exposure.allows_relation, self.tokens[1]))

    @cached_property
    def relations(self) -> list[Relation]:
        facts = [Relation(n, label) for label, layout in self.layouts.items() for n in layout.facts]
        return [*map(Relation, self.types), *facts]

    @cached_property
    def properties(self) -> list[str]:
        return list(filter(self.exposure.allows_property, self.tokens[2]))

    @cached_property
    def quick_facts(self) -> list[Relation]:
        """The properties that can be searched by value without a long scan."""
        return [
            r
            for r in self.relations
            if r.owner
            and (self.sizes[r.owner] < QUICK_SCAN_NODES or self.is_indexed(r.owner, r.name))
        ]

    def is_indexed(self, label: str, name: str) -> bool:
        return (label, name) in self.indexes.searchable

    def spellings(self) -> Iterator[tuple[str, str]]:
        """Each label and property that holds names or aliases."""
        for label, layout in self.layouts.items():
            yield from ((label, name) for name in (layout.name, *layout.aliases) if name)

    def is_among(self, node: str, label: str, name: str, parameter: str) -> str:
        stored_as = self.stored_as.get((label, name))
        return cypher.is_among(f"{node}.{quoted(name)}", stored_as, parameter)

    def key_of(self, node: str) -> str:
        return _first_of(node, self.keys)

    def describe(self, node: str) -> str:
        """The columns that a view needs of each node it meets."""
        names = {label: layout.name for label, layout in self.layouts.items() if layout.name}
        return f"elementId({node}), {self.key_of(node)}, {_first_of(node, names)}, labels({node})"


def read_indexes(rows: list[list[Any]]) -> Indexes:
    """From rows of name, type, labels, properties and owning constraint."""
    found = Indexes({}, set(), [])
    for name, kind, labels, properties, constraint in sorted(rows, key=lambda row: row[0]):
        if kind == "FULLTEXT":
            found.full_text.append(name)
        elif kind in ("RANGE", "TEXT") and len(properties) == 1:
            found.searchable.add((labels[0], properties[0]))
            if constraint:
                found.keys.setdefault(labels[0], properties[0])
    return found


def read_catalog(run: Run, exposure: Exposure, tokens: list[list[str]], found: Indexes) -> Catalog:
    layouts, stored_as, sizes = {}, {}, {}
    for label in filter(exposure.allows_label, tokens[0]):
        rows = run(
            f"""MATCH (n:{quoted(label)}) WHERE {cypher.visible("n", exposure)}
            WITH n LIMIT {SAMPLE_NODES} UNWIND keys(n) AS name
            WITH name, {cypher.texts("n[name]")} AS value, valueType(n[name]) AS type
            WHERE size(value) > 0
            RETURN name, count(*), count(DISTINCT value), collect(DISTINCT type)""",
            where={},
        )
        [[sizes[label]]] = run(f"MATCH (n:{quoted(label)}) RETURN count(n)")
        sample = []
        for name, nodes, distinct, types in rows:
            stored_as[label, name] = types[0].removesuffix(" NOT NULL") if len(types) == 1 else None
            sample.append(PropertySample(name, nodes, distinct, stored_as[label, name] == "STRING"))
        key = exposure.key or found.keys.get(label) or _shared_key(run, found, label, sample)
        layouts[label] = exposure.lay_out(label, sample, key)
    catalog = Catalog(exposure, tokens, found, layouts, stored_as, sizes)
    return replace(
        catalog, covered=[p for p in catalog.spellings() if _is_covered(run, catalog, *p)]
    )


def _shared_key(run: Run, found: Indexes, label: str, sample: list[PropertySample]) -> str | None:
    present = {each.name for each in sample}
    keys = ((other, key) for other, key in found.keys.items() if key in present)
    return next((key for other, key in keys if _always_with(run, label, other)), None)


def _is_covered(run: Run, catalog: Catalog, label: str, name: str) -> bool:
    return not catalog.is_indexed(label, name) and any(
        _always_with(run, label, other)
        for other, same in catalog.spellings()
        if same == name and catalog.is_indexed(other, name)
    )


def _always_with(run: Run, label: str, other: str) -> bool:
    """Loaders often index and constrain one label that every node carries beside its own."""
    return not run(f"MATCH (n:{quoted(label)}) WHERE NOT n:{quoted(other)} RETURN 1 LIMIT 1")


def advise_indexes(catalog: Catalog) -> None:
    """Log the statement for each index that linking needs and the database lacks."""
    for label, name in catalog.spellings():
        indexable = catalog.stored_as.get((label, name)) in ("STRING", "INTEGER")
        large = catalog.sizes[label] >= QUICK_SCAN_NODES
        served = catalog.is_indexed(label, name) or (label, name) in catalog.covered
        if indexable and large and not served:
            logger.warning(
                "Each question scans %d nodes. To avoid it: CREATE INDEX FOR (n:%s) ON (n.%s)",
                *(catalog.sizes[label], quoted(label), quoted(name)),
            )


def _first_of(node: str, properties: dict[str, str]) -> str:
    """The property of the node's first label that has a value for it, as text."""
    options = [
        f"CASE WHEN {node}:{quoted(label)} THEN toStringOrNull({node}.{quoted(name)}) END"
        for label, name in properties.items()
    ]
    return f"coalesce({', '.join(options)}, null)" if options else "null"
