"""What a store may read, and which property names a node."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_VALUE_LENGTH = 500  # longer text is a blob: it is no fact, and is read only when named
MAX_NAME_LENGTH = 200
MAX_LIST_ITEMS = 50

_SECRET = re.compile(
    r"pass ?(word|wd|phrase|code)|secret(?!ar)|credential|(api|private|access|signing|auth) ?key"
    r"|\b(pass|pwd|pw|token|jwt|salt|hash|otp|pin|cvv|ssn|cookie|session id|card number"
    r"|social security|connection string)\b"
)
_ALIASES = {"alias", "aliases", "aka", "synonym", "synonyms", "alt names", "other names"}


def words_of(identifier: str) -> str:
    """`shipCountry`, `SHIP_COUNTRY` and `ship.country` all give "ship country"."""
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", identifier)
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


class PropertySample(NamedTuple):
    """How one property is used in a sample of one label's nodes."""

    name: str
    nodes: int
    distinct: int
    is_text: bool


class LabelLayout(NamedTuple):
    """How the nodes of one label are named, and which of their properties are facts."""

    name: str | None
    aliases: tuple[str, ...]
    facts: tuple[str, ...]


@dataclass(frozen=True)
class Exposure:
    """The options of `open_graph` that both stores share; it describes them."""

    labels: Collection[str] | None = None
    relations: Collection[str] | None = None
    properties: Collection[str] | None = None
    hide: Collection[str] = ()
    names: str | Mapping[str, str] = field(default_factory=dict)
    aliases: Collection[str] = ()
    key: str | None = None

    def __post_init__(self) -> None:
        # A bare string would be searched for substrings, and sets would print in any order.
        for option in ("labels", "relations", "properties", "hide", "aliases"):
            if (given := getattr(self, option)) is not None:
                listed = [given] if isinstance(given, str) else sorted(given)
                object.__setattr__(self, option, tuple(listed))

    def allows_label(self, label: str) -> bool:
        return label not in self.hide and (self.labels is None or label in self.labels)

    def allows_node(self, labels: Collection[str]) -> bool:
        """A node needs one allowed label, and one hidden label hides it."""
        if any(label in self.hide for label in labels):
            return False
        return self.labels is None or any(label in self.labels for label in labels)

    def allows_relation(self, name: str) -> bool:
        return name not in self.hide and (self.relations is None or name in self.relations)

    def allows_property(self, name: str, *, named: bool = False) -> bool:
        """Properties that look like secrets are read only when the user has `named` them."""
        if name in self.hide:
            return False
        if self.properties is not None:
            return name in self.properties
        return named or not _SECRET.search(words_of(name))

    def lay_out(self, label: str, sample: Sequence[PropertySample], key: str | None) -> LabelLayout:
        """Choose a label's display name, aliases and facts from a sample of its properties."""
        readable = sorted(p for p in sample if self.allows_property(p.name))
        given = self.names if isinstance(self.names, str) else self.names.get(label)
        name = given or _display_name(label, readable, key)
        aliases = [
            p.name for p in readable if p.name in self.aliases or words_of(p.name) in _ALIASES
        ]
        # A key such as `isbn` says something about its node; a bare `id` does not.
        spoken_for = {name, *aliases, key if key == "id" else None}
        facts = [p.name for p in readable if p.name not in spoken_for]
        return LabelLayout(name, tuple(aliases), tuple(facts))


def _display_name(label: str, sample: Sequence[PropertySample], key: str | None) -> str | None:
    """The property that reads most like a name. Nodes with none are opaque."""
    most = max((p.nodes for p in sample), default=0)
    kind = words_of(label)
    plain = ["name", "full name", "display name", f"{kind} name", f"{kind} title", "title", kind]

    def rank(p: PropertySample) -> int | None:
        words = words_of(p.name)
        if p.nodes < most / 10:
            return None
        if words in plain:
            return plain.index(words)
        tells_apart = p.distinct >= 0.9 * p.nodes and p.nodes >= most / 2
        if tells_apart and p.is_text and words.endswith(("name", "title", "label")):
            return 11 if words.startswith(("first", "last")) else 10
        if p.name == key or (tells_apart and words in ("id", f"{kind} id")):
            return 20
        return 30 if tells_apart and p.is_text else None

    ranked = [(place, p.name) for p in sample if (place := rank(p)) is not None]
    return min(ranked)[1] if ranked else None
