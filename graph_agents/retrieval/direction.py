"""Whether a chain runs the way that the question means, between nodes of one kind.

No type tells a manager from a report, and the chain model leans only a little towards the right
one. Left at that, someone who has no reports would be given their manager.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from graph_agents.retrieval.english import AUXILIARIES, PREPOSITIONS, bases, conjugate, plural
from graph_agents.retrieval.expansion import Reading
from graph_agents.retrieval.schema import Schema, name_parts
from graph_agents.retrieval.walking import Layer
from graph_agents.retrieval.words import FOCUS, OTHER

_CONTRADICTED = -8.0
_LEANING = 2.0
_ARTICLES = frozenset({"a", "an", "the"})
_BE = frozenset({"is", "are", "was", "were", "been"})


class Direction:
    """Weighs the chains of one masked question."""

    def __init__(self, schema: Schema, masked: Sequence[str], reading: Reading) -> None:
        self._schema, self._reading = schema, reading
        self._stated = stated_steps(schema, masked)

    def log_weight(self, layer: Layer) -> float:
        """Word order decides where it can; elsewhere the model's leaning counts again."""
        chain = [self._schema.index[step] for step in layer.steps]
        if any(step ^ 1 in chain and step not in chain for step in self._stated):
            return _CONTRADICTED
        turned = [
            self._reading.energy([*chain[:hop], step ^ 1, *chain[hop + 1 :]])
            for hop, step in enumerate(chain)
            if self._schema.has_opposite[step] and step not in self._stated
        ]
        return _LEANING * min(self._reading.energy(chain) - max(turned), 0.0) if turned else 0.0


def stated_steps(schema: Schema, masked: Sequence[str]) -> set[int]:
    """The steps that the question states in their own words: "who does X report to"."""
    return {
        2 * relation + (not along)
        for relation, name in enumerate(schema.texts)
        if schema.has_opposite[2 * relation] and FOCUS in masked
        for along in _uses(name, list(masked))
    }


def _uses(name: str, words: list[str]) -> Iterator[bool]:
    """For each use of the name: whether the entity's side of the question is the edge's head."""
    spellings, particle, participle = _forms(name)
    focus = words.index(FOCUS)
    for place in (i for i, word in enumerate(words) if word in spellings):
        before, after = ["", "", *words[:place]][-2:], [*words[place + 1 :], "", ""][:2]
        leads = focus < place
        if OTHER in (before[1], *after[: 1 + (after[0] in PREPOSITIONS)]):
            continue  # it speaks of another entity
        if particle and after[0] == particle:
            yield leads != (after[1] == "by")
        elif particle in ("of", "to") and ("'s" in before or after[0] == "of"):
            if particle == "of" or words[place].endswith("s"):
                yield False  # "X's parts" are part of X, and "X's reports" report to X
        elif participle and particle in ("", "by"):
            is_noun = before[1] in _ARTICLES or "'s" in before or after[0] == "of"
            with_be = leads and not _BE.isdisjoint(words[max(focus - 1, 0) : focus + 2])
            passive = words[place] == participle and (after[0] == "by" or with_be)
            if not is_noun and (leads or passive or after[0] in (FOCUS, *_ARTICLES)):
                yield leads ^ passive ^ (particle == "by")


@lru_cache(maxsize=4096)
def _forms(name: str) -> tuple[frozenset[str], str, str]:
    """Of a name such as `reports to`: its word's spellings, its particle, and any participle."""
    first, *rest = [w for w in name_parts(name).last.split() if w not in AUXILIARIES] or [name]
    if len(rest) > 1 or not PREPOSITIONS.issuperset(rest):
        return frozenset(), "", ""
    if not (verbs := bases(first)):
        return frozenset([first, plural(first)]), "".join(rest), ""
    verb = conjugate(verbs[0])
    return frozenset(verb), "".join(rest), verb.participle
