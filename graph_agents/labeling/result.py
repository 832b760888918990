"""What a run returns: plain data, so that it survives JSON and a checkpointer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import polars as pl

from graph_agents.labeling.evidence import SOURCES
from graph_agents.labeling.memory import TEXT_REMEMBERED, Memory
from graph_agents.labeling.study import Study
from graph_agents.labeling.trust import Trust

NEXT_TO_LABEL = 50
_SUSPECTS_WITH_TEXT = 100


class Suspect(TypedDict):
    """A known label, as the evidence judged it while it was hidden."""

    id: str
    label: str
    probability: float
    suggested: str  # the likeliest other class
    suggested_probability: float
    text: str  # for the first hundred


@dataclass(frozen=True)
class LabelResult:
    """`vars(result)` is JSON, and `LabelResult(**that)` is the result again."""

    labels: dict[str, Memory]  # by node id; `label` is None where the labeler abstained
    classes: list[str]
    label_property: str
    suspects: list[Suspect]  # every known label, the most doubtful first
    next_to_label: list[str]  # unsure nodes with many links, taking the classes in turn
    expected_accuracy: float | None  # on the known labels, each while it was hidden
    weights: list[dict[str, float]]  # of each source of evidence, in each layer
    threshold: float  # the confidence below which the labeler abstained
    trust: Trust | None
    usage: dict[str, Any]  # the fields of `Usage`

    def to_frame(self) -> pl.DataFrame:
        """A row per node: id, label, confidence, decided_by."""
        schema = {"id": str, "label": str, "confidence": float, "decided_by": str}
        rows = [
            (node["id"], node["label"], round(node["confidence"], 4), node["decided_by"])
            for node in self.labels.values()
        ]
        return pl.DataFrame(rows, schema=schema, orient="row")

    def __repr__(self) -> str:
        return f"LabelResult({len(self.labels):,} nodes, {len(self.classes)} classes)"


def assemble(
    study: Study,
    memories: Sequence[Memory],
    precision: float | None,
    trust: Trust | None,
    usage: dict[str, Any],
) -> LabelResult:
    confidences, right = _held_out(study)
    threshold = abstention_threshold(study, precision, [m["confidence"] for m in memories])
    return LabelResult(
        labels={memory["id"]: abstaining(memory, threshold) for memory in memories},
        classes=study.graph.classes.names,
        label_property=study.graph.label_property,
        suspects=_suspects(study),
        next_to_label=_next_to_label(study, memories),
        expected_accuracy=float(right.mean()) if len(confidences) else None,
        weights=[dict(zip(SOURCES, w.tolist(), strict=True)) for w in study.weighing.weights],
        threshold=threshold,
        trust=trust,
        usage=usage,
    )


def abstention_threshold(
    study: Study, precision: float | None, given: Sequence[float] = ()
) -> float:
    """The least confidence at which both the known labels and `given` promise the precision."""
    if precision is None:
        return 0.0
    expected = np.array(given)
    by_confidence = _cut(expected, expected, precision, margin=0) if len(given) else 0
    return max(_cut(*_held_out(study), precision, margin=1), by_confidence)


def abstaining(memory: Memory, threshold: float) -> Memory:
    if memory["confidence"] >= threshold:
        return memory
    return {**memory, "label": None, "decided_by": "abstained"}


def _cut(confidences: np.ndarray, right: np.ndarray, precision: float, margin: int) -> float:
    """`margin` counts that many more mistakes, so that a few lucky labels promise nothing."""
    order = np.argsort(-confidences, kind="stable")
    reached = np.cumsum(right[order]) / (np.arange(len(order)) + 1 + margin) >= precision
    return float(confidences[order][reached].min(initial=1))


def _held_out(study: Study) -> tuple[np.ndarray, np.ndarray]:
    """The confidence of each known node while its label was hidden, and whether it was right."""
    testable = study.weighing.testable
    beliefs, labels = study.weighing.held_out[testable], study.graph.labels[study.known[testable]]
    return beliefs.max(axis=1), beliefs.argmax(axis=1) == labels


def _suspects(study: Study) -> list[Suspect]:
    graph, places = study.graph, np.arange(len(study.known))
    others = study.weighing.held_out.copy()
    given = others[places, graph.labels[study.known]]
    others[places, graph.labels[study.known]] = -1
    rivals = others.argmax(axis=1)
    # A class's only example had nothing to be compared with.
    doubt = np.where(study.weighing.testable, others[places, rivals] - given, -1)
    return [
        Suspect(
            id=graph.ids[row := study.known[place]],
            label=graph.classes.names[graph.labels[row]],
            probability=float(given[place]),
            suggested=graph.classes.names[rivals[place]],
            suggested_probability=float(others[place, rivals[place]]),
            text=graph.texts[row][:TEXT_REMEMBERED] if rank < _SUSPECTS_WITH_TEXT else "",
        )
        for rank, place in enumerate(np.argsort(-doubt, kind="stable"))
    ]


def _next_to_label(study: Study, memories: Sequence[Memory]) -> list[str]:
    reach = np.log(2 + study.survey.nodes.links.sum(axis=1))
    worth = {m["id"]: (1 - m["confidence"]) * reach[study.graph.rows[m["id"]]] for m in memories}
    taken: dict[str | None, int] = {}
    for memory in sorted(memories, key=lambda memory: -worth[memory["id"]]):
        taken[memory["label"]] = taken.get(memory["label"], 0) + 1
        worth[memory["id"]] /= taken[memory["label"]] ** 0.25  # or one class fills the list
    return sorted(worth, key=lambda key: -worth[key])[:NEXT_TO_LABEL]
