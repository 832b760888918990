"""Practice questions for a schema: sample a chain, and word it."""

import random
from collections.abc import Sequence

import numpy as np

from graph_agents.retrieval.english import AUXILIARIES, PREPOSITIONS
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.teaching.grammar import word_chain
from graph_agents.retrieval.teaching.training import Example
from graph_agents.retrieval.teaching.wording import Wording
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.retrieval.words import FOCUS, OTHER, folded

_LENGTH_WEIGHTS = (32, 33, 27, 8)
_RETURNS = 0.2
_STAYS = 0.25
_SECOND_ENTITY = 0.15
_LOOSE_WORDS = 0.12
_ASKING = frozenset("what which who where when how that do does did and same share co".split())
_STRUCTURE = AUXILIARIES | PREPOSITIONS | _ASKING


class Practice:
    """`wordings` and `weights` have an item for each of the schema's steps."""

    def __init__(
        self,
        schema: Schema,
        space: WordSpace,
        wordings: Sequence[Wording],
        rng: random.Random,
        weights: Sequence[float] | None = None,
    ) -> None:
        self.schema = schema
        self.wordings = wordings
        self.rng = rng
        self._space = space
        self._weights = weights or [1.0] * len(wordings)
        self._beside = [np.flatnonzero(row).tolist() for row in schema.tensors.together.numpy()]
        self._loops = [s for s, beside in enumerate(self._beside) if s ^ 1 in beside]

    def length(self) -> int:
        return self.rng.choices(range(1, len(_LENGTH_WEIGHTS) + 1), _LENGTH_WEIGHTS)[0]

    def chain(self, length: int) -> tuple[int, ...]:
        chain = [self._pick(range(len(self.wordings)))]
        # Relations within one type are few, but they are what long questions are made of.
        if length > 1 and self._loops and self.rng.random() < _STAYS:
            chain = [self._pick(self._loops)]
            while len(chain) < length - (self.rng.random() < 0.5):
                chain.append(
                    self._pick([s for s in self._beside[chain[-1] ^ 1] if s in self._loops])
                )
        while len(chain) < length:
            back = chain[-1] ^ 1
            onward = [step for step in self._beside[back] if step != back]
            just_returned = len(chain) > 1 and back == chain[-2]
            if not just_returned and self.rng.random() < (_RETURNS if onward else 0.5):
                chain.append(back)
            elif onward:
                chain.append(self._pick(onward))
            else:
                break
        return tuple(chain)

    def example(self, length: int) -> Example:
        chain = self.chain(length)
        aside = None
        if self.rng.random() < _SECOND_ENTITY:
            hop = max(self.rng.randrange(len(chain)) for _ in range(2))
            arrivals = [step ^ 1 for step in self._beside[chain[hop] ^ 1]]
            step = chain[hop] if self.rng.random() < 0.2 else self._pick(arrivals)
            aside = hop, self.wordings[step]
        return Example(self.words(chain, aside), [chain])

    def words(self, chain: Sequence[int], aside: tuple[int, Wording] | None = None) -> list[str]:
        returns = [i > 0 and step == chain[i - 1] ^ 1 for i, step in enumerate(chain)]
        text = word_chain(self.rng, [self.wordings[step] for step in chain], returns, aside)
        kept = (FOCUS, OTHER, "'s")
        words = [w for part in text.split() for w in ([part] if part in kept else folded(part))]
        return [self._loosely(word) for word in words]

    def _loosely(self, word: str) -> str:
        """Now and then a word near this one, since people have more words than any schema."""
        if word in _STRUCTURE or not word.isalpha() or self.rng.random() > _LOOSE_WORDS:
            return word
        return self.rng.choice([w for w in self._space.near(word) if w not in _STRUCTURE] or [word])

    def _pick(self, steps: Sequence[int]) -> int:
        return self.rng.choices(steps, [self._weights[step] for step in steps])[0]
