"""The classes: one spelling each, and an opaque id to show an LLM."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from graph_agents.errors import InputError

MAX_CLASSES = 1000

logger = logging.getLogger(__name__)

ClassList = Sequence[str] | Mapping[str, str]


class Classes:
    """Labels that differ only in case or spaces are one class.

    It is spelled as in `given`, or else as most of its nodes spell it.

    Args:
        labels: The labels on the graph.
        given: Further class names, or names with descriptions.
    """

    def __init__(self, labels: Iterable[str | None], given: ClassList = ()) -> None:
        if isinstance(given, str):
            raise InputError("Give the classes as a list of names, or a dict of descriptions.")
        counts = Counter(label for label in labels if label)
        spellings: dict[str, list[str]] = {}
        for label in (*given, *sorted(counts, key=lambda label: (-counts[label], label))):
            if folded := _folded(label):
                spellings.setdefault(folded, []).append(label)
        if len(spellings) < 2:
            raise InputError(
                f"Labelling needs two classes or more, and found {len(spellings)}: "
                "label some nodes of each class, or name the classes."
            )
        if len(spellings) > MAX_CLASSES:
            raise InputError(
                f"There are {len(spellings):,} different labels and the limit is {MAX_CLASSES:,}: "
                "check that this is the label property."
            )
        for same in spellings.values():
            if others := sorted(set(same) - {same[0]}):
                logger.info("Reading %s as %r.", ", ".join(map(repr, others)), same[0].strip())

        self._numbers = {folded: number for number, folded in enumerate(sorted(spellings))}
        chosen = [spellings[folded][0] for folded in self._numbers]
        self.names = [name.strip() for name in chosen]
        described = given if isinstance(given, Mapping) else {}
        self.descriptions = [
            ": ".join(filter(None, (name.strip().replace("_", " "), described.get(name))))
            for name in chosen
        ]

    def __len__(self) -> int:
        return len(self.names)

    def number(self, label: str | None) -> int:
        """A label's place in `names`, or -1 if it is empty or no class."""
        return self._numbers.get(_folded(label or ""), -1)

    def spelled(self, label: str) -> str:
        """A label as `names` spells it. One that is no class is refused."""
        if (number := self.number(label)) < 0:
            raise InputError(f"{label!r} is not one of the classes.")
        return self.names[number]

    def opaque(self, label: str) -> str:
        """Shown real names, an LLM guesses from their wording and not from the examples."""
        return f"Label_{self.number(label)}"


def _folded(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())
