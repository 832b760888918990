"""What a search returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["ok", "partial", "no_entity", "no_path"]


@dataclass(frozen=True, slots=True)
class Hop:
    """One edge in its stored direction. `forward` is false where the path runs against it."""

    head: str
    relation: str
    tail: str
    forward: bool
    properties: dict[str, str]


@dataclass(frozen=True, slots=True)
class Entity:
    """A node that the question's `mention` was linked to."""

    key: str
    name: str
    labels: list[str]
    mention: str


@dataclass(frozen=True, slots=True)
class Answer:
    """`score` is the probability that the node is an answer. Each path starts at an entity."""

    key: str
    name: str
    labels: list[str]
    score: float
    paths: list[list[Hop]]


@dataclass(frozen=True)
class SearchResult:
    """The outcome of one question.

    Attributes:
        status: `partial` means that the answers may not meet all of the question; `notes` says why.
        answers: Best first, cut to `k`.
        total: The number of answers before that cut. If `truncated`, there are at least this many.
        truncated: Whether a hub was capped on the way to the answers.
        alternatives: The best answers under less likely readings of the question.
        facts: For a condition that was not applied, the values of the nodes on the paths, by name.
        sources: The texts that the paths were extracted from, if the graph keeps them.
        context: All of this as text for an LLM, within the token budget.
    """

    question: str
    status: Status
    entities: list[Entity] = field(default_factory=list)
    total: int = 0
    answers: list[Answer] = field(default_factory=list)
    truncated: bool = False
    alternatives: list[Answer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    facts: dict[str, dict[str, str]] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    context: str = ""

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values only, so it survives any checkpointer."""
        return dict(plain(self))


def plain(value: Any) -> Any:
    """As `dataclasses.asdict`, without its deep copies, which cost as much as the search."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if fields := getattr(value, "__dataclass_fields__", None):
        return {name: plain(getattr(value, name)) for name in fields}
    return value
