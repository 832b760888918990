"""The vocabulary of one step."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Wording:
    """Ways to say one step, from a source to a target. The examples lead from a book to a writer.

    Attributes:
        roles: What the target is to the source: "author".
        held: What the source is to the target: "work".
        does: Target VERB source: "write".
        undergoes: Source VERB target: "come from".
        is_: Target is PHRASE source: "responsible for".
        has_it: Source is PHRASE target: "by".
        asks: Whole questions about the source: "who is behind {}".
        sources, targets: Nouns for the two ends: "book", "person".
        pronouns: The words that ask for a target: "who".
        by_type: Whether the target's noun alone tells this step from the source's others.
    """

    roles: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)
    does: list[str] = field(default_factory=list)
    undergoes: list[str] = field(default_factory=list)
    is_: list[str] = field(default_factory=list)
    has_it: list[str] = field(default_factory=list)
    asks: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    by_type: bool = False
    pronouns: Sequence[str] = ("who", "what")

    def reversed(self) -> "Wording":
        return Wording(
            roles=self.held,
            held=self.roles,
            does=self.undergoes,
            undergoes=self.does,
            is_=self.has_it,
            has_it=self.is_,
            sources=self.targets,
            targets=self.sources,
        )
