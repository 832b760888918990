"""What the router decided and did, as plain data: it survives JSON and any checkpointer."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from graph_agents.llm.usage import Usage

ROOT = "0"  # the task of the user's own query; its sub-queries are "0.1", "0.2" and so on


class Decision(TypedDict):
    query: str
    role: str
    model: str
    reason: str
    cost_weight: float
    trained: bool  # False when the backbone was taken by default, and not chosen by the policy


class Step(Decision):
    """A decision that was carried out."""

    task: str
    reply: str
    error: str | None
    input_tokens: int
    output_tokens: int
    cost: float | None  # dollars; None when no backbone has a price
    estimated: bool  # the model reported no usage, or its price is assumed


class Task(TypedDict):
    """A query or a sub-query."""

    query: str
    parent: str | None
    needs: list[str]  # tasks whose answers it waits for
    done: bool
    answer: str | None
    answer_step: int | None  # the place in `steps` of the reply that stands


class Run(TypedDict):
    """A whole workflow."""

    query: str
    answer: str
    answer_from: str | None  # the backbone; None if the parts' answers could not be merged
    status: Literal["ok", "partial"]  # partial: a budget or a failure left a part out
    tasks: dict[str, Task]
    steps: list[Step]
    cost: float | None


def usage_of_steps(steps: Iterable[Step]) -> Usage:
    each = (
        Usage(1, s["input_tokens"], s["output_tokens"], s["cost"], s["estimated"]) for s in steps
    )
    return sum(each, Usage())
