"""How far the LLM's word counts, measured on nodes whose answer is known."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize
from typing_extensions import TypedDict

from graph_agents.labeling.memory import Memory, new_memory
from graph_agents.labeling.study import Study
from graph_agents.labeling.weighing import CANDIDATES

CHECK_CALLS = 30
CALLS_PER_NODE = 0.2
_LEAST_ALLOWANCE = 2 * CHECK_CALLS  # or a small graph could never afford the check
_CONVINCING = 2.5  # the log-likelihood that chance alone gains about once in a hundred checks
_SPREAD = 3  # of the weights that are believable before any check


class Trust(TypedDict):
    """The outcome of the check. A weight of 0 means that the LLM was not used any further."""

    checked: int
    llm_right: int
    evidence_right: int
    weight: float  # log-odds added to the class that the LLM picks


def allowance(nodes: int) -> int:
    """The most calls that a run makes, the check included."""
    return max(int(CALLS_PER_NODE * nodes), _LEAST_ALLOWANCE)


def exam(study: Study) -> list[tuple[Memory, str]]:
    """Nodes like those that the LLM would be asked about, each with its right answer.

    These are known nodes that the evidence was unsure of while their label was hidden. With no
    known labels, the surest guesses stand in as answers, and the LLM must find them unaided.
    """
    graph, weighing = study.graph, study.weighing
    rng = np.random.default_rng(0)
    if weighing.testable.any():
        rows, beliefs = study.known[weighing.testable], weighing.held_out[weighing.testable]
        answers, order = graph.labels[rows], np.argsort(beliefs.max(axis=1), kind="stable")
    else:
        rows = np.flatnonzero(graph.labels < 0)
        beliefs = study.first_beliefs()[rows]
        answers, order = beliefs.argmax(axis=1), np.argsort(-beliefs.max(axis=1), kind="stable")
    pool = order[: max(CHECK_CALLS, int(CALLS_PER_NODE * len(rows)))]

    questions = []
    for place in rng.permutation(pool)[:CHECK_CALLS]:
        top = np.argsort(-beliefs[place], kind="stable")[:CANDIDATES]
        chances = beliefs[place, top] if weighing.testable.any() else [1 / len(top)] * len(top)
        memory = new_memory(graph.ids[rows[place]], graph.texts[rows[place]])
        names = [graph.classes.names[number] for number in top]
        memory["candidates"] = dict(zip(names, map(float, chances), strict=True))
        memory["label"] = names[0]
        questions.append((memory, graph.classes.names[answers[place]]))
    return questions


def earned(questions: Sequence[tuple[Memory, str]], picks: Sequence[str | None]) -> Trust:
    """The weight that best explains the right answers, beyond what the evidence already said.

    So a model that only repeats the evidence earns nothing, however often that is right.
    """
    marked = [(m, answer, pick) for (m, answer), pick in zip(questions, picks, strict=True) if pick]
    right = sum(pick == answer for _, answer, pick in marked)
    expected = np.array([memory["candidates"][pick] for memory, _, pick in marked])

    def gain(weight: float) -> float:
        likelihood = weight * right - np.log1p(expected * np.expm1(weight)).sum()
        return float(likelihood - (weight / _SPREAD) ** 2 / 2)

    weight = float(optimize.minimize_scalar(lambda w: -gain(w), bounds=(0, 10)).x)
    return Trust(
        checked=len(questions),
        llm_right=right,
        evidence_right=sum(memory["label"] == answer for memory, answer in questions),
        weight=weight if gain(weight) >= _CONVINCING else 0.0,
    )
