"""Scoring a retriever on questions with known answers, beside the baselines."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graph_agents.evaluation import retriever_baselines as baselines
from graph_agents.evaluation.retriever_baselines import Retrieved
from graph_agents.progress import progress
from graph_agents.retrieval.retriever import GraphRetriever
from graph_agents.retrieval.teaching.fitting import Pair
from graph_agents.retrieval.words import folded, plain_name


@dataclass(frozen=True)
class RetrieverScore:
    """Shares of the questions, from 0 to 1. `f1` is None for a method that only ranks."""

    method: str
    hits_at_1: float
    in_context: float
    f1: float | None
    median_ms: float


class Method(NamedTuple):
    name: str
    retrieve: Callable[[str], Retrieved]
    lists_answers: bool = True


def methods(retriever: GraphRetriever, hops: int) -> list[Method]:
    """Ours, with and without node states, and the baselines, which go `hops` deep."""
    triples = baselines.TripleSearch(retriever)
    return [
        *our_methods(retriever),
        Method("Vector search over triples", triples.nearest, lists_answers=False),
        Method("Vector seeds plus k hops", lambda q: triples.around_seeds(q, hops), False),
        Method("Cosine over chain text", lambda q: baselines.by_chain_text(retriever, q, hops)),
    ]


def our_methods(retriever: GraphRetriever) -> list[Method]:
    def search(question: str, *, node_states: bool) -> Retrieved:
        result = retriever.search(question, node_states=node_states)
        return Retrieved([answer.name for answer in result.answers], result.context)

    return [
        Method("graph-agents", lambda question: search(question, node_states=True)),
        Method(
            "graph-agents, no node states", lambda question: search(question, node_states=False)
        ),
    ]


def score(method: Method, pairs: Sequence[Pair]) -> RetrieverScore:
    rows = []
    with progress(method.name, len(pairs)) as advance:
        for question, answers in pairs:
            start = time.perf_counter()
            found = method.retrieve(question)
            milliseconds = 1000 * (time.perf_counter() - start)
            wanted, given = set(map(plain_name, answers)), [*map(plain_name, found.answers)]
            hit = bool(given) and given[0] in wanted
            f1 = 2 * len(wanted & set(given)) / (len(wanted) + len(set(given)))
            rows.append((hit, holds_any(found.context, answers), f1, milliseconds))
            advance(1)
    hits, in_context, f1, _ = np.mean(rows, axis=0).tolist()
    median = float(np.median([row[3] for row in rows]))
    return RetrieverScore(
        method.name, hits, in_context, f1 if method.lists_answers else None, median
    )


def holds_any(context: str, answers: Sequence[str]) -> bool:
    """As whole words, so that "female" does not hold "male"."""
    text = f" {' '.join(folded(context))} "
    return any(f" {' '.join(folded(answer))} " in text for answer in answers)
