"""Everyday words that are a condition: "open", in "which incidents of X are still open".

They do not read as names, so the linker leaves them. One counts if it spells a value, or a node
in its own case, and the question speaks of its relation or of the kind of node that has it. A value
that only repeats a label, as those of a `type` column do, is no condition.
"""

from collections.abc import Sequence

import numpy as np

from graph_agents.retrieval.english import is_function_word, singular
from graph_agents.retrieval.linking import Linker, Mention
from graph_agents.retrieval.schema import NAMING, Schema
from graph_agents.stores.exposure import words_of


def with_stray_values(linker: Linker, schema: Schema, linked: Sequence[Mention]) -> list[Mention]:
    """The linked mentions and the stray ones, in the question's order."""
    mentions = [m for m in linked if not _is_a_label(linker, schema, m)] or list(linked)
    named = {i for mention in mentions for i in range(mention.start, mention.end)}
    words = [word.text for i, word in enumerate(linker.words) if i not in named]
    if any(mention.seeds for mention in linked):
        for stray in sorted(linker.spelled, key=lambda mention: mention.start - mention.end):
            free = all(stray.end <= other.start or stray.start >= other.end for other in mentions)
            if free and _is_condition(linker, schema, stray, words):
                mentions.append(stray)
    return sorted(mentions, key=lambda mention: mention.start)


def _is_a_label(linker: Linker, schema: Schema, mention: Mention) -> bool:
    nodes = [node for seeds in mention.seeds for node in linker.view.nodes(seeds.nodes)]
    labels = {end.label for end in schema.ends}
    return bool(nodes) and all(node.is_value and node.name in labels for node in nodes)


def _is_condition(linker: Linker, schema: Schema, stray: Mention, words: list[str]) -> bool:
    """`words` are those outside the names, which are rare and so slow to embed."""
    view, seeds = linker.view, stray.seeds[0].nodes
    own = [word.text for word in linker.words[stray.start : stray.end]]
    if all(map(is_function_word, own)) or _is_a_label(linker, schema, stray):
        return False
    if not all(node.is_value or node.name == stray.text for node in view.nodes(seeds)):
        return False
    if np.max(schema.terms @ schema.space.vectors([" ".join(own)])[0]) >= NAMING:
        return False  # it asks for a relation or a label
    said = {singular(word) for word in words}
    named = schema.relations_named(schema.space.vectors(words)).repeat(2)
    spoken_of = [
        step
        for step, end, is_named in zip(schema.steps, schema.ends, named, strict=True)
        if is_named or singular(words_of(end.label).rpartition(" ")[2]) in said
    ]
    present = set().union(*view.steps_at(seeds)) if spoken_of else set()
    return any(len(view.follow(seeds, step, 1).target) for step in spoken_of if step in present)
