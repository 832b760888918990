"""The default agent: it plans and predicts from the weighed evidence."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from graph_agents.labeling import prompts
from graph_agents.labeling.evidence import KINDS
from graph_agents.labeling.memory import (
    ASK_LLM,
    GLOBAL,
    LOCAL,
    NO_OP,
    PREDICT,
    Action,
    Finding,
    Memory,
    Peer,
    View,
)
from graph_agents.labeling.weighing import CANDIDATES, SURE


def plan_by_evidence(memory: Memory, view: View, also: Sequence[str] = ()) -> list[str]:
    """Collect the examples there are, and predict. `predict` leaves an unsure node active."""
    sources = ((LOCAL, view.neighbours), (GLOBAL, view.similar))
    return [*(action for action, peers in sources if _labelled(peers)), *also, PREDICT]


def plan_to_ask(memory: Memory, view: View) -> list[str]:
    """The last turn of a node that is still unsure."""
    return [LOCAL, GLOBAL, ASK_LLM]


def predict(memory: Memory, view: View) -> Finding:
    """The likeliest class, by the evidence and by any votes in memory."""
    chances = probabilities(memory, view)
    order = np.argsort(-chances, kind="stable")[:CANDIDATES].tolist()
    candidates = {view.classes.names[number]: float(chances[number]) for number in order}
    label, confidence = next(iter(candidates.items()))
    lead = (view.odds[:, order[0]] - view.odds[:, order[1]]).tolist()
    return Finding(
        label=label,
        confidence=confidence,
        candidates=candidates,
        support=dict(zip(KINDS, lead, strict=True)),
        decided_by="evidence",
        done=confidence >= SURE,
    )


def ask_llm(memory: Memory, view: View) -> Finding:
    """Ask among the likeliest classes, and add the answer at the weight that it has earned."""
    labels = sorted(memory["candidates"], key=view.classes.number)  # the order gives no hint
    no_example = set(labels) - {peer["label"] for peer in view.similar}
    prompt = prompts.prediction(memory, view.classes, described=no_example)
    answer = view.model().choose(prompt, {view.classes.opaque(label): label for label in labels})
    if answer is None:
        return Finding()
    votes = {answer: view.trust}
    finding = predict({**memory, "votes": {ASK_LLM: votes}}, view)  # the view holds earlier votes
    support = memory["support"] if finding["label"] == memory["label"] else {}
    if finding["label"] == answer:
        finding["decided_by"], support = "llm", {**support, "llm": view.trust}
    return {**finding, "votes": votes, "support": support}


def probabilities(memory: Memory, view: View) -> np.ndarray:
    odds = view.odds.sum(axis=0)
    for votes in memory["votes"].values():
        for label, vote in votes.items():
            odds[view.classes.number(label)] += vote
    chances = np.exp(odds - odds.max())
    return chances / chances.sum()


def _labelled(peers: list[Peer]) -> list[Peer]:
    return [peer for peer in peers if peer["label"]]


def _gathered(peers: list[Peer]) -> Finding:
    examples = _labelled(peers)
    tally = Counter(peer["label"] for peer in examples).most_common()
    return Finding(examples=examples, summary=", ".join(f"{n} {label}" for label, n in tally))


ACTIONS: dict[str, Action] = {
    LOCAL: lambda memory, view: _gathered(view.neighbours),
    GLOBAL: lambda memory, view: _gathered(view.similar),
    PREDICT: predict,
    ASK_LLM: ask_llm,
    NO_OP: lambda memory, view: Finding(),
}
