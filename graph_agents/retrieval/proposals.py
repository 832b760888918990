"""GNN-RAG's "+RA": the union of the scorer's chains with chains that an LLM proposes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from langchain_core.runnables import RunnableConfig

from graph_agents.llm.calls import Caller
from graph_agents.retrieval.chain_model import MAX_HOPS
from graph_agents.retrieval.interpretations import Interpretation, Interpretations
from graph_agents.retrieval.parsing import Question
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.walking import Layer, Walker
from graph_agents.stores.protocol import Step

MAX_PROPOSALS = 3
_RELATIONS_SHOWN = 40
_TRUST = 0.6  # the probability of a proposed chain that exists, unless the scorer gave it more
_PROMPT = """A graph has these relations:
{relations}

Write up to three chains of relations that lead from "{entity}" to the answer, one a line, with \
commas between relations. Put ~ before a relation to follow it from its tail to its head. Write \
nothing else.

Question: {question}"""


@dataclass(frozen=True)
class Proposer:
    """The reply is only ever matched against relation names, so it can ask for nothing else."""

    caller: Caller
    config: RunnableConfig | None = None

    def propose(self, schema: Schema, question: Question) -> list[list[str]]:
        """Chains of step names. With several entities there are none: a chain has one start."""
        if len(question.mentions) != 1:
            return []
        weights = question.readings[0].step.max(0).reshape(-1, 2).max(1)
        labels = [end.label for end in schema.ends]
        lines = [
            f"{labels[2 * r + 1]} -[{schema.relations[r].name}]-> {labels[2 * r]}"
            for r in sorted(np.argsort(-weights)[:_RELATIONS_SHOWN])
        ]
        prompt = _PROMPT.format(
            relations="\n".join(line.strip() for line in lines),
            entity=question.mentions[0].text,
            question=question.text,
        )
        reply = self.caller.ask(prompt, self.config, max_tokens=120).text
        chains = [line.lstrip("0123456789.)-* ").split(",") for line in reply.splitlines()]
        return [[name.strip(" `[]").casefold() for name in chain] for chain in chains]


def with_proposals(
    walker: Walker,
    schema: Schema,
    question: Question,
    found: Interpretations,
    chains: list[list[str]],
) -> Interpretations:
    """Add the proposed chains that exist."""
    likely = {each.layers[0].steps: each for each in found.likely}
    steps: dict[str, list[Step]] = {}
    for step in schema.steps:
        steps.setdefault(str(step).casefold(), []).append(step)
    valid = [chain for chain in chains if len(chain) <= MAX_HOPS and all(n in steps for n in chain)]
    for chain in valid[:MAX_PROPOSALS]:
        seeds = Layer(question.mentions[0].seeds[0].nodes)
        if layer := _follow(walker, seeds, [steps[name] for name in chain]):
            own = likely[layer.steps].probability if layer.steps in likely else 0
            likely[layer.steps] = Interpretation(
                max(own, _TRUST), (layer,), tuple(question.readings)
            )
    if not valid:
        return found
    return Interpretations(sorted(likely.values(), key=lambda each: -each.probability))


def _follow(walker: Walker, layer: Layer, chain: Sequence[Sequence[Step]]) -> Layer | None:
    """A name can stand for several steps: two labels may each have a property of that name."""
    if not chain:
        return layer
    children = (walker.step(layer, step) for step in chain[0])
    ends = (_follow(walker, child, chain[1:]) for child in children if len(child.nodes))
    return next(filter(None, ends), None)
