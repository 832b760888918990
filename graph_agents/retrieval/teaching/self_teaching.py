"""Self-teaching: practise on questions worded from the graph's own relation names."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from torch import Tensor

from graph_agents.retrieval.english import AUXILIARIES, PREPOSITIONS, bases, doer, singular
from graph_agents.retrieval.schema import Schema, name_parts
from graph_agents.retrieval.scorer import Scorer
from graph_agents.retrieval.teaching.practice import Practice
from graph_agents.retrieval.teaching.training import Example, chain_loss, descend, seeded
from graph_agents.retrieval.teaching.wording import Wording
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.stores.exposure import words_of

BATCH = 32
STEPS = 100
_MOST_STEPS = 600
_RATE, _EXAMPLE_RATE = 1e-4, 7e-4
_GUESSED_NOUNS = 4


def self_teach(scorer: Scorer, schema: Schema) -> None:
    """Adapt the scorer to a schema, gently: it must keep the wordings it was pretrained on."""
    _train(scorer, schema, [], STEPS, _RATE, "Learning the graph's relations")


def train_chains(scorer: Scorer, schema: Schema, examples: Sequence[Example]) -> None:
    """Train on examples, with practice mixed in so that unasked relations are not forgotten."""
    steps = min(max(len(examples) // 4, STEPS), _MOST_STEPS)
    _train(scorer, schema, examples, steps, _EXAMPLE_RATE, "Training")


def _train(
    scorer: Scorer,
    schema: Schema,
    examples: Sequence[Example],
    steps: int,
    rate: float,
    description: str,
) -> None:
    practice = practice_for(schema, scorer.space)
    given = BATCH * 3 // 4 if examples else 0

    def losses() -> Iterator[Tensor]:
        while True:
            batch = practice.rng.choices(examples, k=given)
            batch += [practice.example(practice.length()) for _ in range(BATCH - given)]
            yield chain_loss(scorer.networks.chains, scorer.space, schema, batch)

    with seeded():
        descend(scorer.networks.chains, losses(), steps, rate, description)


def practice_for(schema: Schema, space: WordSpace) -> Practice:
    nouns = []
    for end in schema.ends:
        # With no label, the common words nearest to a sample of names stand in for one.
        guessed = space.nearest(end.mean_name, _GUESSED_NOUNS) if end.mean_name.any() else []
        nouns.append([singular(words_of(end.label))] if words_of(end.label) else guessed)
    joins = Counter((schema.ends[i ^ 1].label, end.label) for i, end in enumerate(schema.ends))
    wordings = []
    for r, text in enumerate(schema.texts):
        there = replace(wording_of(text), sources=nouns[2 * r + 1], targets=nouns[2 * r])
        labels = (schema.ends[2 * r + 1].label, schema.ends[2 * r].label)
        by_type = all(labels) and joins[labels] == 1
        is_value = schema.relations[r].owner is not None
        wordings += [
            replace(there, by_type=by_type),
            replace(there.reversed(), by_type=by_type or (is_value and bool(labels[0]))),
        ]
    weights = [0.3 if schema.ends[i ^ 1].is_quantity else 1.0 for i in range(len(wordings))]
    return Practice(schema, space, wordings, random.Random(0), weights)


def wording_of(name: str) -> Wording:
    """How to say a relation from its head to its tail, going by the grammar of its name."""
    words = name_parts(name)[0].split() or [name]
    owned = words[0] in ("has", "have")
    while len(words) > 1 and words[0] in AUXILIARIES:
        words = words[1:]
    first, last, phrase = words[0], words[-1], " ".join(words)
    verbs = [] if owned else bases(first)[:1]
    doers = [noun] if verbs and (noun := doer(first)) else []
    if len(words) > 1 and last == "by":
        return Wording(does=verbs, roles=doers, has_it=[phrase])
    if len(words) > 1 and last == "of":
        return Wording(held=[" ".join(words[:-1])], has_it=[phrase])
    if len(words) > 1 and first in PREPOSITIONS:
        return Wording(roles=[" ".join(words[1:])], has_it=[first])
    if last in PREPOSITIONS:
        acts = [" ".join([verb, *words[1:]]) for verb in verbs]
        return Wording(undergoes=acts, has_it=[] if first.endswith("s") else [phrase])
    if verbs and not first.endswith("s"):
        nouns = [singular(" ".join(words[1:]))] if words[1:] else []
        return Wording(undergoes=verbs, roles=nouns, held=[] if nouns else doers)
    # "supplies" may be a verb and "parents" a noun; read either way, each leads to the tail.
    return Wording(roles=[singular(phrase)], undergoes=verbs if len(words) == 1 else [])
