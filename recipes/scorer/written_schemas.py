"""Random schemas, with rich wordings, from the domains in `schemas.txt`."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from graph_agents.retrieval.chain_model import DIMENSIONS
from graph_agents.retrieval.english import conjugate, plural
from graph_agents.retrieval.schema import End, Schema
from graph_agents.retrieval.teaching.practice import Practice
from graph_agents.retrieval.teaching.wording import Wording
from graph_agents.retrieval.word_space import WordSpace, unit
from graph_agents.stores.protocol import Relation, Step

_FIELDS = {"n": "roles", "r": "held", "v": "undergoes", "u": "does", "p": "has_it", "q": "asks"}
_VAGUE_NAMES = ("has", "part of", "belongs to", "related to", "contains", "in", "of")
_PRONOUNS = {
    "@people": ("who",),
    "@firms": ("who", "what"),
    **dict.fromkeys(["@cities", "@countries", "@addresses", "@schools"], ("what", "where")),
    **dict.fromkeys(["@years", "@dates"], ("what", "when")),
}
_VALUE_TYPES = {"Number", "Date", "Year", "Email", "Phone", "Level", "Status", "Sex", "Version"}


@dataclass
class Type:
    name: str
    nouns: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    pronouns: tuple[str, ...] = ("what",)


@dataclass
class Link:
    """A relation before it is named. `names` fixes the choice of names; `inverted`, their way."""

    head: Type
    tail: Type
    wording: Wording
    names: list[str] = field(default_factory=list)
    weight: float = 1.0
    inverted: bool = False


def read_domains() -> dict[str, list[Link]]:
    pools: dict[str, list[str]] = {}
    domains: dict[str, list[Link]] = {}
    types: dict[str, Type] = {}
    for line in Path(__file__).with_name("schemas.txt").read_text().splitlines():
        first, *rest = line.split(" | ")
        name, _, listed = first.partition(": ")
        if line.startswith("@"):
            pools[name] = listed.split("; ")
        elif line.startswith("== "):
            links = domains[line[3:]] = []
        elif line.startswith("#") or not line:
            continue
        elif listed:
            examples = pools.get(rest[0]) or rest[0].split("; ")
            types[name] = Type(
                name, listed.split(", "), examples, _PRONOUNS.get(rest[0], ("what",))
            )
        else:
            head, tail = (types[end] for end in first.split(" > "))
            fields = {_FIELDS[part[0]]: part[2:].split(", ") for part in rest}
            links.append(
                Link(head, tail, Wording(**fields, sources=head.nouns, targets=tail.nouns))
            )
    return domains


def joined(links: list[Link]) -> list[Link]:
    """One type for all that share a pool of names, so a person has dozens of relations."""
    types: dict[int, Type] = {}

    def one(kind: Type) -> Type:
        return types.setdefault(id(kind.examples), kind)

    return [replace(link, head=one(link.head), tail=one(link.tail)) for link in links]


def practice_on(links: list[Link], space: WordSpace, rng: random.Random) -> Practice:
    """Name the links as some graph might, with or without labels, and word questions on them."""
    labelled = rng.random() < 0.45
    joins = Counter((id(a), id(b)) for k in links for a, b in ((k.head, k.tail), (k.tail, k.head)))
    ways: dict[Step, tuple[Type, Type, Wording, float]] = {}
    for number, link in enumerate(links):
        by_type = joins[id(link.head), id(link.tail)] == 1
        name, forward = _name(link, rng, vague=by_type)
        step = Step(Relation(name, owner=str(number)), forward)
        there = replace(link.wording, by_type=by_type, pronouns=link.tail.pronouns)
        back = replace(link.wording.reversed(), by_type=by_type, pronouns=link.head.pronouns)
        rare = link.tail.name in _VALUE_TYPES or not link.tail.nouns
        ways[step] = (link.head, link.tail, there, link.weight)
        ways[step.reversed()] = (link.tail, link.head, back, link.weight * (0.15 if rare else 0.8))

    def end(kind: Type) -> End:
        mean = np.zeros(DIMENSIONS, np.float32)
        if len(kind.examples) > 1:
            shown = rng.sample(kind.examples, max(2, len(kind.examples) * 3 // 4))
            mean = unit(space.vectors(shown).mean(0))
        label = kind.name if labelled and kind.name not in _VALUE_TYPES else ""
        return End(label, mean, frozenset(s for s, way in ways.items() if way[0] is kind))

    schema = Schema({step: end(way[1]) for step, way in ways.items()}, space)
    wordings = [ways[step][2] for step in schema.steps]
    return Practice(schema, space, wordings, rng, [ways[step][3] for step in schema.steps])


def _name(link: Link, rng: random.Random, *, vague: bool) -> tuple[str, bool]:
    """A name, and whether the edge then runs from the head to the tail."""
    if link.names:
        return rng.choice(link.names), not link.inverted
    if vague and rng.random() < 0.08:
        return rng.choice(_VAGUE_NAMES), rng.random() < 0.5
    options = []
    for wording, forward in ((link.wording, True), (link.wording.reversed(), False)):
        for role in wording.roles:
            options += [(name, forward) for name in (role, role, plural(role), f"has {role}")]
            options += [(rng.choice([f"{role} of", f"is {role} of"]), not forward)]
        for verb in map(conjugate, wording.undergoes):
            options += [(verb.present, forward), (verb.past, forward)]
            options += [(f"{verb.participle} by", not forward)] * (" " not in verb.base)
        options += [(phrase, forward) for phrase in wording.has_it if " " in phrase] * 2
    name, forward = rng.choice(options or [(link.wording.has_it[0], True)])
    if rng.random() < 0.1 and not name.endswith((" of", " by")):  # as in WORKS_AT_COMPANY
        noun = (link.tail if forward else link.head).nouns[0]
        name = name if noun in name else f"{name} {noun}"
    return name, forward
