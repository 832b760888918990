"""Questions with their names marked, for the mention model."""

import random
from collections.abc import Iterator

import torch
from torch import Tensor

from graph_agents.retrieval import chain_model
from graph_agents.retrieval.batches import embed_questions
from graph_agents.retrieval.english import AUXILIARIES, PREPOSITIONS
from graph_agents.retrieval.mention_model import MentionModel, shapes
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.retrieval.words import FOCUS, OTHER, folded, split
from recipes.scorer.curriculum import Curriculum

BATCH = 48
_SMALL = sorted(AUXILIARIES | PREPOSITIONS | {"and", "who", "my", "you", "what", "not"})


def losses(model: MentionModel, curriculum: Curriculum, space: WordSpace) -> Iterator[Tensor]:
    names = _Names(curriculum)
    for practice, real in curriculum.practices(space):
        rows = [names.fill(e.words) for e in curriculum.examples(practice, real, BATCH)]
        written = [[word for word, _ in row] for row in rows]
        vectors, marks = embed_questions(space, [names.shown(row, space.common) for row in rows])
        padding = marks == chain_model.PADDING
        odds = model(vectors, shapes(written), padding, practice.schema.tensors)
        wanted = torch.tensor([float(is_name) for row in rows for _, is_name in row])
        yield torch.nn.functional.binary_cross_entropy_with_logits(odds[~padding], wanted)


class _Names:
    def __init__(self, curriculum: Curriculum) -> None:
        self.rng: random.Random = curriculum.rng
        found = [m.words[m.start : m.end] for group in curriculum.questions.values() for m in group]
        self.real = [words for words in self.rng.sample(found, 9_000) if "'s" not in words]
        ends = [end for links in curriculum.written for k in links for end in (k.head, k.tail)]
        self.written = [[n[w.start : w.end] for w in split(n)] for e in ends for n in e.examples]
        self.common = curriculum.vocabulary()

    def fill(self, masked: list[str]) -> list[tuple[str, bool]]:
        """Put names in a masked question, and write it with capitals or without."""
        cased, loud = self.rng.random() < 0.55, self.rng.random() < 0.04
        row = []
        for word in masked:
            if word in (FOCUS, OTHER):
                row += [(part if cased else part.lower(), True) for part in self._name(cased)]
            else:
                capital = (
                    cased
                    and word.isalpha()
                    and word not in _SMALL
                    and self.rng.random() < (0.4 if loud else 0.003)
                )
                row.append((word.title() if capital else word, False))
        if cased and self.rng.random() < 0.6:
            row[0] = (row[0][0].capitalize(), row[0][1])
        return row

    def shown(self, row: list[tuple[str, bool]], common: frozenset[str]) -> list[str]:
        """Folded, and blank where the linker would blank them: in names that the graph has."""
        in_graph = self.rng.random() < 0.6
        words = [(folded(word)[0] if word != "'s" else word, is_name) for word, is_name in row]
        return [
            OTHER if w not in common and (in_graph if is_name else self.rng.random() < 0.03) else w
            for w, is_name in words
        ]

    def _name(self, cased: bool) -> list[str]:
        kind = self.rng.random()
        if kind < 0.35:
            return self.rng.choice(self.written)
        words = self.rng.choice(self.real)
        if kind > 0.93:  # a name that runs on: "X of Y", "X and the Y"
            words = [
                *words,
                *self.rng.sample(_SMALL, self.rng.choice([1, 1, 2])),
                *self.rng.choice(self.real),
            ]
        elif cased and kind > 0.8:  # a title made of everyday words
            words = self.rng.sample(self.common, self.rng.choice([1, 1, 2, 3]))
        if self.rng.random() < 0.08:
            words = ["the", *words]
        return [
            w if (i and w in _SMALL) or not w.islower() else w.capitalize()
            for i, w in enumerate(words)
        ]
