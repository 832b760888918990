"""What a node agent remembers, what it can see, and what an action can add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from typing_extensions import TypedDict

from graph_agents.errors import InputError
from graph_agents.labeling.classes import Classes

if TYPE_CHECKING:
    from graph_agents.labeling.asking import Asker

LOCAL, GLOBAL, PREDICT, ASK_LLM, NO_OP = "local", "global", "predict", "ask_llm", "no_op"
TEXT_REMEMBERED = 600  # characters


class Peer(TypedDict):
    """Another node. Its label is a known one, or else what it decided in the layer before."""

    id: str
    text: str
    label: str | None
    known: bool


class Memory(TypedDict):
    """A node's state, as plain data. `summaries`, `examples` and `votes` are by action."""

    id: str
    text: str
    summaries: dict[str, str]
    examples: dict[str, list[Peer]]
    votes: dict[str, dict[str, float]]
    actions: list[list[str]]  # of each layer
    label: str | None
    confidence: float
    candidates: dict[str, float]  # the likeliest classes, best first
    support: dict[str, float]  # what each kind of evidence adds to the label's lead, in log-odds
    decided_by: str | None
    done: bool
    error: str | None


class Finding(TypedDict, total=False):
    """What an action returns. It replaces what the same action found before."""

    summary: str
    examples: list[Peer]
    votes: dict[str, float]  # log-odds for classes, which `predict` adds to the evidence
    label: str
    confidence: float
    candidates: dict[str, float]
    support: dict[str, float]
    decided_by: str  # by default, the action's name
    done: bool  # by default, giving a label ends the node's work


@dataclass(frozen=True)
class View:
    """One node's part of the frozen snapshot."""

    layer: int  # from 1
    is_last: bool
    classes: Classes
    odds: np.ndarray  # (kinds of evidence, classes); the sum over kinds is each class's log-odds
    neighbours: list[Peer]  # linked nodes, known labels first
    similar: list[Peer]  # semantic neighbours, closest first
    llm: "Asker | None" = None  # set when this node may call the LLM
    trust: float = 0.0  # the log-odds that the LLM's word has earned

    def model(self) -> "Asker":
        if self.llm is None:
            raise InputError('Only under planner="llm" may an action call the LLM.')
        return self.llm


Action = Callable[[Memory, View], Finding]
Planner = Callable[[Memory, View], Sequence[str]]


def new_memory(key: str, text: str) -> Memory:
    return Memory(
        id=key,
        text=text[:TEXT_REMEMBERED],
        summaries={},
        examples={},
        votes={},
        actions=[],
        label=None,
        confidence=0.0,
        candidates={},
        support={},
        decided_by=None,
        done=False,
        error=None,
    )


def with_finding(memory: Memory, action: str, finding: Finding, classes: Classes) -> Memory:
    """A new memory; the old one is part of a frozen snapshot."""
    memory = memory.copy()
    if "summary" in finding:
        memory["summaries"] = {**memory["summaries"], action: finding["summary"]}
    if "examples" in finding:
        memory["examples"] = {**memory["examples"], action: finding["examples"]}
    if "votes" in finding:
        votes = {classes.spelled(name): float(odds) for name, odds in finding["votes"].items()}
        memory["votes"] = {**memory["votes"], action: votes}
    if "label" in finding:
        memory["label"] = label = classes.spelled(finding["label"])
        memory["confidence"] = confidence = float(finding.get("confidence", 1))
        memory["candidates"] = finding.get("candidates", {label: confidence})
        memory["support"] = finding.get("support", {})
        memory["decided_by"] = finding.get("decided_by", action)
    memory["done"] = finding.get("done", memory["done"] or "label" in finding)
    return memory


def aggregated_text(memory: Memory, limit: int = TEXT_REMEMBERED) -> str:
    """The node's own text and what it has gathered, in equal parts."""
    parts = [memory["text"], *filter(None, memory["summaries"].values())]
    return " | ".join(part[: limit // len(parts)] for part in parts)
