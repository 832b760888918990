"""The roles a backbone can play, and what each is told."""

from dataclasses import dataclass
from typing import Literal

from graph_agents.errors import InputError
from graph_agents.routing.memory.log import Kind

MAX_SUB_QUERIES = 4

_SHORT_ANSWER = (
    "If the request has a short answer, such as a number, a name or a choice, end with a line "
    'of the form "Final answer: ...". Otherwise write no such line.'
)
_FORMATS = {
    Kind.ANSWER: _SHORT_ANSWER,
    Kind.REVIEW: _SHORT_ANSWER,
    Kind.MERGE: _SHORT_ANSWER,
    Kind.SPLIT: (
        f"Write a numbered list of 2 to {MAX_SUB_QUERIES} questions and nothing else. Each must "
        "make sense alone. Where one needs the answer to an earlier one, write #1, #2 or #3 in "
        "place of that answer."
    ),
}


@dataclass(frozen=True)
class Role:
    """A kind of step and its system prompt. One named like a built-in role replaces it.

    Args:
        kind: "answer" replies to the query. "review" does so after reading the replies so far.
            "split" writes sub-queries. "merge" answers from their answers.
    """

    name: str
    instructions: str
    kind: Literal["answer", "review", "split", "merge"] = "answer"

    def __post_init__(self) -> None:
        if self.kind.upper() not in Kind.__members__:
            raise InputError(f"A role's kind is answer, review, split or merge, not {self.kind!r}.")

    @property
    def effect(self) -> Kind:
        return Kind[self.kind.upper()]

    @property
    def system_prompt(self) -> str:
        return f"{self.instructions} {_FORMATS[self.effect]}"


EXECUTOR = Role("executor", "Answer the request.")
PLANNER = Role("planner", "Do not answer the request: split it into simpler questions.", "split")
SUMMARIZER = Role("summarizer", "Answer the request from the answers to its parts.", "merge")
