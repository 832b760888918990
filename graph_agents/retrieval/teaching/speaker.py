"""Filling the forms of `forms.py` with one step's vocabulary, at random."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from graph_agents.retrieval.english import Verb, conjugate, plural
from graph_agents.retrieval.teaching import forms
from graph_agents.retrieval.teaching.wording import Wording
from graph_agents.retrieval.words import FOCUS, OTHER

_CHOICE = re.compile(r"\[(.*?)\]")
_CAN_OWN = re.compile(rf"(the )?(\w+ )?{FOCUS}( 's( (?!of )\w+)+)*")
_ANY_TYPE = ("one", "thing", "item", "entity")


class UnsayableError(Exception):
    """The step has no word for a slot."""


@dataclass(frozen=True)
class Speaker:
    """Speaks of the targets of `step` from `x`. Each property is a slot, drawn afresh each time."""

    rng: random.Random
    step: Wording
    x: str
    other: "Speaker | None" = None

    def say(self, table: str) -> str:
        """One of a table's forms that this step can fill, by weight."""
        left = dict(_parsed(table))
        while left:
            [template] = self.rng.choices(list(left), list(left.values()))
            chosen = _CHOICE.sub(lambda match: self.rng.choice(match[1].split("|")), template)
            try:
                return " ".join(chosen.format_map(self).split())
            except UnsayableError:
                del left[template]
        raise UnsayableError

    def __getitem__(self, slot: str) -> Any:
        return getattr(self, slot)

    def __getattr__(self, slot: str) -> str:
        """A slot that is no property below is the table of that name: `{phrase}`."""
        return self.say(getattr(forms, slot.upper()))

    @property
    def name(self) -> str:
        return self._if(self.x in (FOCUS, OTHER), self.x)

    @property
    def owner(self) -> str:
        return self._if(_CAN_OWN.fullmatch(self.x), self.x)

    @property
    def plainly(self) -> str:
        """`x`, where the types alone tell the step, so that any verb will do."""
        return self._if(self.step.by_type and self.step.targets, self.x)

    @property
    def role(self) -> str:
        return self._noun(self.step.roles)

    @property
    def held(self) -> str:
        return self._pick(self.step.held)

    @property
    def does(self) -> Verb:
        return conjugate(self._pick(self.step.does))

    @property
    def undergoes(self) -> Verb:
        return conjugate(self._pick(self.step.undergoes))

    @property
    def is_(self) -> str:
        return self._pick(self.step.is_)

    @property
    def has_it(self) -> str:
        return self._pick(self.step.has_it)

    @property
    def fronted(self) -> str:
        """As in "in which city was X born"."""
        *words, preposition = self.has_it.split()
        return " ".join([preposition, self.which, self.be, self.x, *words])

    @property
    def source(self) -> str:
        return self._pick(self.step.sources)

    @property
    def kind(self) -> str:
        by_role = self.step.roles and self.rng.random() < 0.15
        return self.role if by_role else self._noun(self.step.targets or _ANY_TYPE)

    @property
    def typed(self) -> str:
        return self._noun(self.step.targets * self.step.by_type)

    @property
    def middle(self) -> str:
        return self._noun(self.step.held or self.step.sources or _ANY_TYPE)

    @property
    def pronoun(self) -> str:
        return self._pick(self.step.pronouns)

    @property
    def which(self) -> str:
        if self.step.pronouns and self.rng.random() < 0.3:
            return self.pronoun
        return f"{self._pick(['which', 'what'] * 3 + ['how many'])} {self.kind}"

    @property
    def which_noun(self) -> str:
        noun = self._noun(self.step.roles + self.step.targets * self.step.by_type)
        return f"{self._pick(['what', 'which'] * 3 + ['what kind of', 'what type of'])} {noun}"

    @property
    def that(self) -> str:
        return self._pick(["that", "that", "who" if "who" in self.step.pronouns else "which"])

    @property
    def be(self) -> str:
        return self._pick(["is", "are", "was", "were"] * 2 + ["have been", "has been"])

    @property
    def of_the_same(self) -> "Speaker":
        return replace(self, x=f"the same {self.middle} as {self.x}")

    @property
    def of_which(self) -> "Speaker":
        return replace(self, x=self.which)

    def _noun(self, nouns: Sequence[str]) -> str:
        noun = self._pick(nouns)
        return plural(noun) if self.rng.random() < 0.45 else noun

    def _pick(self, options: Sequence[str]) -> str:
        if not options:
            raise UnsayableError
        return self.rng.choice(options)

    def _if(self, condition: object, text: str) -> str:
        return self._pick([text] if condition else [])


@cache
def _parsed(table: str) -> dict[str, float]:
    rows = [line.strip().partition(" ") for line in table.splitlines() if line.strip()]
    return {template: float(weight) for weight, _, template in rows}
