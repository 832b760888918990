"""Weighing the ways a question can be read, given which chains exist. Mentions intersect."""

import math
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from graph_agents.retrieval.chain_model import MAX_HOPS
from graph_agents.retrieval.coverage import Coverage
from graph_agents.retrieval.direction import Direction
from graph_agents.retrieval.expansion import Found, Reading, expand
from graph_agents.retrieval.linking import Mention
from graph_agents.retrieval.parsing import Question
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.walking import Layer, Walker
from graph_agents.retrieval.words import OTHER

# The odds, before reading it, that a question asks for a chain that its entity does not have.
UNANSWERABLE = 0.006
_MISREAD = 0.01  # the weight left to chains that only another kind of entity could start
_SURE_SHARE = 0.05
MAX_INTERPRETATIONS = 8
_CHAINS_TO_INTERSECT = {2: 8, 3: 4, 4: 3}


class Interpretation(NamedTuple):
    """A chain from each followed mention. All end at the same nodes."""

    probability: float
    layers: tuple[Layer, ...]
    readings: tuple[Reading, ...]


@dataclass
class Interpretations:
    """Likeliest first; their probabilities fall short of 1 by the chance that none is meant."""

    likely: list[Interpretation]
    unapplied: list[Mention] = field(default_factory=list)

    @property
    def answerable(self) -> float:
        return sum(each.probability for each in self.likely)


def interpret(walker: Walker, schema: Schema, question: Question, max_hops: int) -> Interpretations:
    chains = [
        _chains(walker, schema, question.masked(mention), mention, reading, max_hops)
        for mention, reading in zip(question.mentions, question.readings, strict=True)
    ]
    alone = [
        _weigh(
            [(found.log_share, found.log_weight, (found.layer,)) for found in listed], (reading,)
        )
        for listed, reading in zip(chains, question.readings, strict=True)
    ]
    if len(chains) < 2:
        return alone[0] if alone else Interpretations([])

    joint = []
    for combination in product(*(listed[: _CHAINS_TO_INTERSECT[len(chains)]] for listed in chains)):
        if layers := _intersect(walker, [found.layer for found in combination]):
            log_share = sum(found.log_share for found in combination)
            joint.append((log_share, sum(found.log_weight for found in combination), layers))
    together = _weigh(joint, tuple(question.readings))
    apposed = any(a.end == b.start for a, b in pairwise(question.mentions))
    if together.answerable >= 0.5 or (not apposed and _clearly_disjoint(schema, chains)):
        return together

    # One mention may be no condition at all, as in "Paris, France": follow the surest, and say so.
    best = max(range(len(alone)), key=lambda i: question.mentions[i].score * alone[i].answerable)
    unapplied = [mention for i, mention in enumerate(question.mentions) if i != best]
    return Interpretations(alone[best].likely, unapplied)


def _chains(
    walker: Walker,
    schema: Schema,
    masked: list[str],
    mention: Mention,
    reading: Reading,
    max_hops: int,
) -> list[Found]:
    """The chains that exist, as shares of those that an entity of this kind could have."""
    # With several names, a word may belong to any of their chains.
    coverage = Coverage(walker.view, schema, [] if OTHER in masked else masked)
    direction = Direction(schema, masked, reading)

    def log_fit(layer: Layer) -> float:
        return coverage.log_weight(layer) + direction.log_weight(layer)

    found = [
        chain.times(seeds.log_prior)
        for seeds in mention.seeds
        for chain in expand(walker, schema, reading, Layer(seeds.nodes), max_hops, log_fit)
    ]
    if not found:
        return []
    starts = [schema.index[chain.layer.steps[0]] for chain in found]
    possible = schema.tensors.together.numpy()[starts].max(0).clip(_MISREAD)
    scale = math.log(possible @ np.exp(reading.next_steps((), MAX_HOPS) - reading.total))
    return sorted((chain.times(-scale) for chain in found), key=lambda chain: -chain.log_weight)


def _weigh(
    options: list[tuple[float, float, tuple[Layer, ...]]], readings: tuple[Reading, ...]
) -> Interpretations:
    """Bayes' rule: what does not exist keeps only the weight of an unanswerable question.

    Each option is a `log_share`, a `log_weight` and the chains that have them.
    """
    existing = sum(math.exp(log_share) for log_share, _, _ in options)
    fitting = sum(math.exp(weight) for _, weight, _ in options)
    evidence = fitting + UNANSWERABLE * max(1 - existing, 0)
    ranked = sorted(options, key=lambda option: -option[1])[:MAX_INTERPRETATIONS]
    return Interpretations(
        [
            Interpretation(math.exp(weight) / evidence, layers, readings)
            for _, weight, layers in ranked
        ]
    )


def _intersect(walker: Walker, layers: list[Layer]) -> tuple[Layer, ...]:
    """The chains narrowed to where they meet, or nothing if they do not.

    Chains that differ and then run on alike meet where they join: in "the publishers of books by A
    about B", the same book must satisfy both.
    """
    tail = 0
    if len({layer.steps for layer in layers}) > 1:
        shortest = min(len(layer.steps) for layer in layers)
        while tail < shortest - 1 and len({layer.steps[-1 - tail] for layer in layers}) == 1:
            tail += 1
    onward = layers[0].steps[len(layers[0].steps) - tail :]
    heads = [layer.lineage[-1 - tail] for layer in layers]
    goals = min(heads, key=lambda head: (head.truncated, len(head.nodes))).nodes
    for head in sorted(heads, key=lambda head: head.truncated):
        goals = (
            walker.towards(head, goals).nodes
            if head.truncated
            else np.intersect1d(goals, head.nodes)
        )
        if not len(goals):
            return ()
    met = [walker.walk(walker.towards(head, goals), onward) for head in heads]
    common = met[0].nodes
    for layer in met[1:]:
        common = np.intersect1d(common, layer.nodes)
    if not len(common):
        return ()
    # Where every chain was cut, the goals themselves are only some of the answers.
    cut = all(head.truncated for head in heads)
    return tuple(layer.kept_to(common, truncated=cut) for layer in met)


def _clearly_disjoint(schema: Schema, chains: list[list[Found]]) -> bool:
    """Whether each mention surely asks for the same kind of node, so that none is the answer."""
    if not all(listed and listed[0].log_share > math.log(_SURE_SHARE) for listed in chains):
        return False
    arrivals = [schema.index[listed[0].layer.steps[-1].reversed()] for listed in chains]
    return bool(schema.tensors.together[arrivals][:, arrivals].all())
