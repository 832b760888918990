"""A pause in which a person labels the nodes that the agents were least sure of."""

from dataclasses import replace
from typing import Any

from langgraph.types import interrupt

from graph_agents.errors import InputError
from graph_agents.labeling.classes import Classes
from graph_agents.labeling.memory import Finding, Memory, with_finding
from graph_agents.labeling.result import LabelResult

_BEYOND_DOUBT = 0.95
_HOW = 'Resume with {"labels": {id: label}}. A node that you leave out stays as it is.'


def reviewed(result: LabelResult, count: int) -> LabelResult:
    """Interrupt, unless every node is sure. An answer that cannot be used is asked for again."""
    ranked = sorted(result.labels.values(), key=lambda node: node["confidence"])
    unsure = [
        node for node in ranked[:count] if node["confidence"] < max(_BEYOND_DOUBT, result.threshold)
    ]
    question = {
        "message": _HOW,
        "classes": result.classes,
        "nodes": [
            {"id": n["id"], "text": n["text"], "candidates": n["candidates"]} for n in unsure
        ],
    }
    while unsure:
        try:
            return replace(result, labels=result.labels | _answered(result, interrupt(question)))
        except InputError as error:  # raised, it would be raised again at every later resume
            question["message"] = f"{error} {_HOW}"
    return result


def _answered(result: LabelResult, answer: Any) -> dict[str, Memory]:
    labels = answer.get("labels") if isinstance(answer, dict) else None
    if not isinstance(labels, dict):
        raise InputError("The answer holds no labels.")
    if strangers := labels.keys() - result.labels.keys():
        raise InputError(f"{strangers.pop()!r} is not a node of this run.")
    classes = Classes((), result.classes)
    return {
        key: with_finding(result.labels[key], "person", Finding(label=str(label)), classes)
        for key, label in labels.items()
    }
