"""What the scorer knows of a graph: each relation's name, what it joins, and what it is near."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from graph_agents.retrieval.chain_model import DIMENSIONS, NAME_VIEWS, SchemaTensors
from graph_agents.retrieval.english import (
    AUXILIARIES,
    PREPOSITIONS,
    bases,
    doer,
    is_mutual,
    singular,
)
from graph_agents.retrieval.word_space import WordSpace, unit
from graph_agents.stores.exposure import words_of
from graph_agents.stores.protocol import GraphView, Node, Relation, Step

NAMING = 0.7  # the cosine at which a word names a relation or a label
SAMPLE_EDGES = 300
_NAMING_VIEWS = [1, 2, 3, 5]  # of `name_views`: the relation itself, not what it hangs from
_ALIKE_NAMES = 0.8
_LEAST_CHANCE = 0.005
_SAMPLE_NODES = 60
_SAMPLE_NAMES = 20
_QUANTITY = re.compile(r"[-+$€£]?\d[\d.,:/T+ -]*[Z%]?")


@dataclass(frozen=True)
class End:
    """The nodes at one end of a relation. It holds no name, only the mean of a sample's vectors.

    That mean stands in for a type where the graph has no labels.
    """

    label: str
    mean_name: np.ndarray
    steps: frozenset[Step]
    is_quantity: bool = False


Profiles = dict[Step, End]  # the end that each step leads to


def profile(view: GraphView, relation: Relation, space: WordSpace) -> Profiles:
    """Describe both ends of a relation from a bounded sample of its edges."""
    edges = view.sample(relation, SAMPLE_EDGES)
    forward = Step(relation)
    return {
        forward: _describe(view, edges.target, space),
        forward.reversed(): _describe(view, edges.source, space),
    }


class Schema:
    """Relations in a fixed order, and the tensors that stand for them."""

    def __init__(
        self, profiles: Profiles, space: WordSpace, descriptions: Mapping[str, str] | None = None
    ) -> None:
        described = descriptions or {}
        self.profiles = profiles
        self.space = space
        self.relations = sorted({s.relation for s in profiles}, key=lambda r: (r.name, repr(r)))
        self.steps = [Step(relation, way) for relation in self.relations for way in (True, False)]
        self.index = {step: i for i, step in enumerate(self.steps)}
        self.ends = [profiles[step] for step in self.steps]
        self.texts = [described.get(r.name) or r.name for r in self.relations]
        views = [view for text in self.texts for view in name_views(text)]
        labels = [words_of(end.label) for end in self.ends]
        self.phrases = frozenset(views + labels)

        names = _vectors_or_zero(space, views).reshape(len(self.relations), NAME_VIEWS, -1)
        targets = np.stack([_vectors_or_zero(space, labels), [e.mean_name for e in self.ends]], 1)
        forms = np.array([name_form(text) for text in self.texts], np.float32)
        together = np.eye(len(self.steps), dtype=np.float32)
        for arrival, end in enumerate(self.ends):
            onward = [self.index[step] for step in end.steps if step in self.index]
            together[arrival ^ 1, onward] = together[onward, arrival ^ 1] = 1
            # In a hierarchy of two levels no node has both, yet any could have had either.
            if _same_kind(end, self.ends[arrival ^ 1]):
                together[arrival, arrival ^ 1] = 1
        self.tensors = SchemaTensors(*map(torch.from_numpy, (names, forms, targets, together)))

        # Steps whose opposite leaves the same kind of node and means something else.
        directed = np.repeat([not is_mutual(name_parts(text).last) for text in self.texts], 2)
        self.has_opposite = directed & (together[::2, 1::2].diagonal().repeat(2) > 0)
        self.is_labelled = any(labels)
        terms = [names[:, _NAMING_VIEWS].reshape(-1, DIMENSIONS), targets[:, 0]]
        self.terms = np.unique(np.concatenate(terms), axis=0)  # vectors that words can name
        naming = (space.common_vectors @ self.terms.T).max(1) >= NAMING
        self.naming_chance = max(float(naming.mean()), _LEAST_CHANCE)

    def relations_named(self, words: np.ndarray) -> np.ndarray:
        """For each relation, whether one of these word vectors names it."""
        return (self.tensors.names.numpy()[:, _NAMING_VIEWS] @ words.T).max((1, 2)) >= NAMING


class NameParts(NamedTuple):
    """In `a.person.jobs/a.job.firm`: "firm", "jobs" and "person". A plain name is all three."""

    last: str
    before: str
    owner: str


def name_parts(name: str) -> NameParts:
    """Divide a name at its dots and slashes, as Freebase's and RDF's need."""
    groups = [[p for p in map(words_of, re.split(r"[.#:]", g)) if p] for g in name.split("/")]
    *_, first, last = 2 * ([group for group in groups if group] or [[name]])
    return NameParts(last[-1], first[-1], first[-2] if len(first) > 1 else first[-1])


def name_views(name: str) -> list[str]:
    """The `NAME_VIEWS` texts that a question's words are compared with."""
    last, before, owner = name_parts(name)
    words = last.split() or [last]
    content = [word for word in words if word not in AUXILIARIES | PREPOSITIONS] or words
    role = doer(content[0]) or singular(content[-1])
    return [words_of(name) or name, last, content[0], content[-1], before, role, owner]


def name_form(name: str) -> list[bool]:
    """The `NAME_FORMS` signs of which way a name reads: "owns", "owned by", "owner", "owner of"."""
    words = name_parts(name).last.split() or [name]
    first, last = next((word for word in words if word not in AUXILIARIES), words[0]), words[-1]
    return [
        words[0] in ("has", "have"),
        last == "by",
        last == "of",
        last in PREPOSITIONS,
        first in PREPOSITIONS,
        first.endswith("s"),
        bool(bases(first)) and not first.endswith("s"),
        singular(first).endswith(("er", "or", "ist", "ant", "ent", "ee")),
    ]


def is_quantity(text: str) -> bool:
    """A number, a date or a time."""
    return _QUANTITY.fullmatch(text) is not None


def _describe(view: GraphView, ends: np.ndarray, space: WordSpace) -> End:
    distinct = np.unique(ends)
    # Chosen by a digest of the name, so that the order in which a store lists edges does not count.
    sample: list[tuple[int, Node]] = sorted(
        zip(distinct.tolist(), view.nodes(distinct), strict=True),
        key=lambda pair: zlib.crc32(pair[1].name.encode(errors="replace")),
    )[:_SAMPLE_NODES]
    names = list(dict.fromkeys(node.name[:80] for _, node in sample))[:_SAMPLE_NAMES]
    mean = np.zeros(DIMENSIONS, np.float32)
    if len(names) > 1:  # the mean of one name would be that name
        mean = unit(space.vectors(names, keep=True).mean(0))

    linked = {Step(r, way) for r in view.relations() if r.owner is None for way in (True, False)}
    listed = view.steps_at(np.array([i for i, node in sample if not node.is_value], np.int64))
    # A store may answer "every step" for a hub, which says nothing.
    steps = [found for found in listed if len(linked) <= 4 or not found >= linked]

    counts = Counter(label for _, node in sample for label in node.labels if _is_telling(label))
    label = min(counts, key=lambda label: (-counts[label], label), default="")
    quantities = sum(map(is_quantity, names)) > len(names) / 2
    return End(label, mean, frozenset().union(*steps), quantities)


def _same_kind(one: End, other: End) -> bool:
    if one.label or other.label:
        return one.label == other.label
    return bool(one.mean_name @ other.mean_name >= _ALIKE_NAMES)


def _is_telling(label: str) -> bool:
    """Loaders put one such label on every node."""
    return words_of(label) not in ("entity", "node", "resource", "thing")


def _vectors_or_zero(space: WordSpace, texts: Sequence[str]) -> np.ndarray:
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    if given := [i for i, text in enumerate(texts) if text]:
        vectors[given] = space.vectors([texts[i] for i in given], keep=True)
    return vectors
