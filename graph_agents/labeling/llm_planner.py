"""The agent of the ReaGAN paper: the LLM plans each layer, and the LLM predicts."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from graph_agents.errors import InputError
from graph_agents.labeling import evidence_planner, prompts
from graph_agents.labeling.memory import (
    GLOBAL,
    LOCAL,
    NO_OP,
    PREDICT,
    TEXT_REMEMBERED,
    Action,
    Finding,
    Memory,
    Peer,
    View,
)

_FEW_EXAMPLES = 2
_MAX_CHOICES = 20
_SUMMARY_TOKENS = 48
_HINTS = {
    LOCAL: "read the linked nodes",
    GLOBAL: "search the whole graph for nodes with similar text",
    PREDICT: "give the label and stop",
    NO_OP: "wait for the other nodes",
}


@dataclass(frozen=True, kw_only=True)
class LlmPlanner:
    """`planner="llm"` is `LlmPlanner()`. The options are the paper's variants and ablations.

    Args:
        planning: False takes every action at every layer, and predicts at the last.
        gather: The aggregations on offer: "local", "global" or both.
        aggregation: Join the peers' texts, or have the LLM summarise them at a call each.
        global_examples: Show them always (the paper's strategy A), or only when there are few
            local ones (strategy B).
        real_names: Show the classes' names in place of opaque ids.
        hints: Your own actions, each with a few words that tell the LLM what it does.
    """

    planning: bool = True
    gather: Sequence[str] = (LOCAL, GLOBAL)
    aggregation: Literal["concatenate", "summarise"] = "concatenate"
    global_examples: Literal["always", "when_few_local"] = "always"
    real_names: bool = False
    hints: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if (
            not set(self.gather) <= {LOCAL, GLOBAL}
            or self.aggregation not in ("concatenate", "summarise")
            or self.global_examples not in ("always", "when_few_local")
        ):
            raise InputError(f"{self} has an option that is not one of those documented.")

    def __call__(self, memory: Memory, view: View) -> list[str]:
        steps = [*self.gather, *self.hints]
        plan = None
        if self.planning:
            offered = {name: {**_HINTS, **self.hints}[name] for name in (*steps, PREDICT, NO_OP)}
            plans = [[name] for name in offered]
            plans += [steps, [*steps, PREDICT], *([name, PREDICT] for name in steps)]
            random.Random(f"{memory['id']} {view.layer}").shuffle(plans)  # models favour the first
            choices = {"+".join(plan): plan for plan in plans if plan}
            plan = view.model().choose(prompts.planning(memory, view, offered, choices), choices)
        plan = plan or steps  # also the answer to a reply that names no plan
        return [*plan, PREDICT] if view.is_last and PREDICT not in plan else plan

    @property
    def actions(self) -> dict[str, Action]:
        return {
            LOCAL: lambda memory, view: self._aggregate(view.neighbours, view),
            GLOBAL: lambda memory, view: self._aggregate(view.similar, view),
            PREDICT: self._predict,
        }

    def calls_per_node(self, layers: int) -> int:
        """The most that one node can make."""
        summaries = len(self.gather) if self.aggregation == "summarise" else 0
        return layers * (self.planning + summaries) + 1

    def _aggregate(self, peers: list[Peer], view: View) -> Finding:
        texts = [peer["text"] for peer in peers if peer["text"]]
        if texts and self.aggregation == "summarise":
            summary = view.model().ask(prompts.summary(texts), _SUMMARY_TOKENS)
        else:
            summary = "; ".join(text[: TEXT_REMEMBERED // len(texts)] for text in texts)
        examples = [peer for peer in peers if peer["known"]]
        return Finding(summary=summary[:TEXT_REMEMBERED], examples=examples)

    def _predict(self, memory: Memory, view: View) -> Finding:
        """The confidence is the evidence's for the LLM's label: its own is not calibrated."""
        classes, examples = view.classes, dict(memory["examples"])
        if self.global_examples != "always" and len(examples.get(LOCAL, ())) >= _FEW_EXAMPLES:
            examples.pop(GLOBAL, None)
        shown = Counter(peer["label"] for peers in examples.values() for peer in peers)
        by_evidence = evidence_planner.predict(memory, view)
        # An opaque id with no example means nothing. A model in doubt takes the first choice, so
        # the commonest label leads.
        labels = [label for label, _ in shown.most_common() if label]
        if self.real_names or not labels:
            few = len(classes) <= _MAX_CHOICES
            labels += [
                n for n in (classes.names if few else by_evidence["candidates"]) if not shown[n]
            ]

        prompt = prompts.prediction(
            {**memory, "examples": examples},
            classes,
            described=() if shown or self.real_names else labels,
            summaries=True,
            real_names=self.real_names,
        )
        choices = {name if self.real_names else classes.opaque(name): name for name in labels}
        if (label := view.model().choose(prompt, choices)) is None:
            return {**by_evidence, "done": True}
        confidence = evidence_planner.probabilities(memory, view)[classes.number(label)]
        candidates = by_evidence["candidates"]
        return Finding(label=label, confidence=confidence, candidates=candidates, decided_by="llm")
