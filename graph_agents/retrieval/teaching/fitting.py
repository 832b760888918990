"""Fine-tuning on question-answer pairs. Their chains are not given: they are searched for."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, cycle, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from graph_agents.errors import InputError
from graph_agents.progress import progress
from graph_agents.retrieval.expansion import Reading, explore
from graph_agents.retrieval.interpretations import interpret
from graph_agents.retrieval.linking import Mention
from graph_agents.retrieval.names import NameIndex
from graph_agents.retrieval.options import SearchOptions
from graph_agents.retrieval.ranking import Unrolled
from graph_agents.retrieval.results import SearchResult
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.search import Pipeline
from graph_agents.retrieval.teaching.self_teaching import train_chains
from graph_agents.retrieval.teaching.training import Example, descend
from graph_agents.retrieval.walking import Layer, Walker
from graph_agents.retrieval.words import plain_name
from graph_agents.stores.protocol import GraphView

MIN_PAIRS = 5
_VALIDATION_SHARE, _MAX_VALIDATION = 0.15, 200
_ROUNDS = 2
_CHUNK = 16
_FEWEST_FETCHES, _MOST_FETCHES = 40, 250
_NEARLY_AS_GOOD = 0.95
_NODE_QUESTIONS, _NODE_STEPS, _NODE_RATE = 320, 120, 1e-2
_TEMPERATURES = (0.7, 1.0, 1.5)


class Pair(NamedTuple):
    question: str
    answers: Sequence[str]


@dataclass(frozen=True)
class FitReport:
    """`before` and `after` are Hits@1 on the pairs held out. If not `kept`, nothing changed."""

    pairs: int
    explained: int
    held_out: int
    before: float
    after: float
    kept: bool

    def __str__(self) -> str:
        verdict = "" if self.kept else " That is no better, so the scorer stays as it was."
        return (
            f"Found a path for {self.explained} of {self.pairs - self.held_out} questions. "
            f"Hits@1 on {self.held_out} held out: {self.before:.1%} before, {self.after:.1%} after."
            f"{verdict}"
        )


def is_hit(result: SearchResult, answers: Sequence[str]) -> bool:
    """Whether the first answer's name or key is among those wanted, however it is spelt."""
    given = {plain_name(text) for top in result.answers[:1] for text in (top.name, top.key)}
    return not given.isdisjoint(map(plain_name, answers))


def fit(
    pipeline: Pipeline, pairs: Sequence[Pair], options: SearchOptions
) -> tuple[Pipeline, FitReport]:
    """The tuned pipeline, or the same one if tuning does worse on the pairs held out."""
    if len(pairs) < MIN_PAIRS:
        raise InputError(f"Training needs at least {MIN_PAIRS} questions with answers.")
    shuffled = random.Random(0).sample(pairs, len(pairs))
    held = min(max(round(_VALIDATION_SHARE * len(pairs)), 2), _MAX_VALIDATION)
    validation, training = shuffled[:held], shuffled[held:]

    tuned = replace(pipeline, scorer=pipeline.scorer.copy())
    tuned.scorer.networks.temperature.fill_(1)
    schema = tuned.scorer.schema(tuned.store)
    examples: list[list[Example]] = []
    for _ in range(_ROUNDS):  # a better model finds chains that the first search ranked too low
        examples = list(_explain(tuned, schema, training, options))
        if not (listed := [example for found in examples for example in found]):
            raise InputError(
                "No question could be joined to its answers: check that the answers are names of "
                "nodes in this graph."
            )
        train_chains(tuned.scorer, schema, listed)
    _train_nodes(tuned, schema, training[:_NODE_QUESTIONS], options)

    def at(temperature: float) -> tuple[float, float]:
        tuned.scorer.networks.temperature.fill_(temperature)
        return _quality(tuned, validation, options)

    before, after = _quality(pipeline, validation, options), at(max(_TEMPERATURES, key=at))
    kept = after > before
    report = FitReport(len(pairs), sum(map(bool, examples)), held, before[0], after[0], kept)
    return tuned if kept else pipeline, report


def _quality(
    pipeline: Pipeline, pairs: Sequence[Pair], options: SearchOptions
) -> tuple[float, float]:
    """Hits@1 and, to break ties, how well the top score foretells it."""
    results = pipeline.search([pair.question for pair in pairs], options)
    hits = np.array([is_hit(r, pair.answers) for r, pair in zip(results, pairs, strict=True)])
    scores = np.array([r.answers[0].score if r.answers else 0 for r in results])
    return float(hits.mean()), -float(np.square(hits - scores).mean())


def _chunks(pairs: Sequence[Pair]) -> Iterator[Sequence[Pair]]:
    return (pairs[start : start + _CHUNK] for start in range(0, len(pairs), _CHUNK))


def _answer_nodes(view: GraphView, names: NameIndex, answers: Sequence[str]) -> list[list[int]]:
    """For each answer that the graph has, the nodes that it could be."""
    similar = {answer: names.spelled(plain_name(answer)) for answer in answers}
    found = view.find([*answers, *(n for listed in similar.values() for n in listed)], values=True)
    nodes = {a: found.get(a) or [n for s in similar[a] for n in found.get(s, ())] for a in answers}
    if missing := [answer for answer, listed in nodes.items() if not listed]:
        nodes |= view.find_keys(missing)
    return [listed for listed in nodes.values() if listed]


def _explain(
    pipeline: Pipeline, schema: Schema, pairs: Sequence[Pair], options: SearchOptions
) -> Iterator[list[Example]]:
    """For each pair, an example for each mention from which a chain reaches the answers."""
    with progress("Finding paths", len(pairs)) as advance:
        for chunk in _chunks(pairs):
            with pipeline.reading([p.question for p in chunk], options) as (walker, _, questions):
                for pair, question in zip(chunk, questions, strict=True):
                    answers = _answer_nodes(walker.view, pipeline.names, pair.answers)
                    yield [
                        Example(question.masked(mention), chains)
                        for mention, reading in zip(
                            question.mentions, question.readings, strict=True
                        )
                        if (
                            chains := _best_chains(
                                walker, schema, mention, reading, answers, options
                            )
                        )
                    ]
            advance(len(chunk))


def _best_chains(
    walker: Walker,
    schema: Schema,
    mention: Mention,
    reading: Reading,
    answers: list[list[int]],
    options: SearchOptions,
) -> list[tuple[int, ...]]:
    """The chains whose ends agree best with the answers, by F1."""
    if not answers:
        return []
    answer_of = {node: i for i, nodes in enumerate(answers) for node in nodes}
    agreement: dict[tuple[int, ...], float] = {}
    for seeds in mention.seeds:
        exact = -math.inf
        search = explore(walker, schema, reading, Layer(seeds.nodes), options.max_hops)
        for turn, (bound, found) in enumerate(islice(search, 2 * _MOST_FETCHES)):
            if turn >= 2 * _FEWEST_FETCHES and bound < exact - 3:
                break
            if found:
                reached = [answer_of[n] for n in found.layer.nodes.tolist() if n in answer_of]
                recall, precision = (
                    len(set(reached)) / len(answers),
                    len(reached) / len(found.layer.nodes),
                )
                if recall >= 0.5:
                    steps = tuple(schema.index[step] for step in found.layer.steps)
                    agreement[steps] = 2 * precision * recall / (precision + recall)
                    exact = max(exact, found.log_share) if agreement[steps] > 0.99 else exact
    best = max(agreement.values(), default=0)
    return [steps for steps, f1 in agreement.items() if f1 >= _NEARLY_AS_GOOD * best]


def _train_nodes(
    pipeline: Pipeline, schema: Schema, pairs: Sequence[Pair], options: SearchOptions
) -> None:
    """Fit the node model by cross-entropy on each candidate, every question counting alike."""
    scorer = pipeline.scorer
    batches = []
    for chunk in _chunks(pairs):
        with pipeline.reading([p.question for p in chunk], options) as (walker, _, questions):
            view = walker.view
            likely = [interpret(walker, schema, q, options.max_hops).likely for q in questions]
            subgraph = Unrolled(view, schema, scorer.space, likely)
            wanted = [
                np.isin(rows.nodes, [*chain(*_answer_nodes(view, pipeline.names, pair.answers))])
                for rows, pair in zip(subgraph.questions, chunk, strict=True)
            ]
        weights = np.concatenate([np.ones(len(w)) / (len(w) or 1) for w in wanted])
        if len(weights):
            batches.append((subgraph, Tensor(np.concatenate(wanted)), Tensor(weights)))

    def losses() -> Iterator[Tensor]:
        for subgraph, wanted, weights in cycle(batches):
            odds = subgraph.log_odds(scorer.networks.nodes)[0]
            yield torch.binary_cross_entropy_with_logits(odds, wanted, weights).sum() / _CHUNK

    descend(scorer.networks.nodes, losses(), _NODE_STEPS, _NODE_RATE, "Calibrating")
