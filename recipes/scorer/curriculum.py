"""An endless supply of schemas, and of questions about them."""

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from graph_agents.retrieval.english import AUXILIARIES, PREPOSITIONS, plural
from graph_agents.retrieval.teaching.practice import Practice
from graph_agents.retrieval.teaching.training import Example
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.retrieval.words import folded
from recipes.scorer import simple_questions, written_schemas
from recipes.scorer.written_schemas import Link

_REAL_SHARE = 0.35
_LIGHT = AUXILIARIES | PREPOSITIONS | {"that", "do", "does", "did"}


class Curriculum:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.written = list(written_schemas.read_domains().values())
        self.questions = simple_questions.read_questions()
        self.freebase = simple_questions.links_by_domain(self.questions, self.written)

    def vocabulary(self) -> list[str]:
        """The words of both sources, entity names aside, commonest first."""
        links = [link for domain in self.written + self.freebase for link in domain]
        counts = Counter(
            word
            for link in links
            for texts in vars(link.wording).values()
            if isinstance(texts, list)
            for word in set(folded(" ".join(texts)))
        )
        return sorted(counts, key=lambda word: (-counts[word], word))

    def practices(self, space: WordSpace) -> Iterator[tuple[Practice, bool]]:
        """A new schema each time, and whether it has real questions."""
        while True:
            real = self.rng.random() < _REAL_SHARE
            links = self._freebase_links() if real else self._written_links()
            yield written_schemas.practice_on(links, space, self.rng), real

    def examples(self, practice: Practice, real: bool, count: int) -> list[Example]:
        """Questions of mixed length; some lose small words, as hasty questions do."""
        examples = []
        for _ in range(count):
            # Without tail types, long Freebase chains make no sense.
            length = self.rng.choice([1, 1, 2]) if real else practice.length()
            words, chains = practice.example(length)
            if self.rng.random() < 0.15:
                words = [w for w in words if w not in _LIGHT or self.rng.random() < 0.6]
            examples.append(Example(words, chains))
        return examples

    def _written_links(self) -> list[Link]:
        domains = self.rng.sample(self.written, self.rng.choice([1, 1, 1, 2, 2, 4, 6]))
        share = self.rng.uniform(0.5, 1)
        links = [link for domain in domains for link in domain]
        if len(domains) > 2:
            links = written_schemas.joined(links)
        return self.rng.sample(links, round(share * len(links)))

    def _freebase_links(self) -> list[Link]:
        weights = [sum(link.weight for link in domain) for domain in self.freebase]
        domains = {id(d): d for d in self.rng.choices(self.freebase, weights, k=4)}.values()
        links = [link for domain in domains for link in domain]
        links.sort(key=lambda link: -link.weight * self.rng.random())
        links = links[: self.rng.choice([15, 30, 60])]
        if self.rng.random() < 0.4:  # as a property graph would name them
            return [replace(link, names=[link.names[0].split(".")[-1]]) for link in links]
        return [self._renamed(link) for link in links]

    def _renamed(self, link: Link) -> Link:
        """Graphs often keep only a relation's inverse, or fold a middle node into its name."""
        *domain, kind, last = link.names[0].split(".")
        if link.wording.roles and self.rng.random() < 0.25:
            inverse = ".".join([*domain, last, self.rng.choice([kind, plural(kind)])])
            link = replace(link, names=[inverse], inverted=True)
        return self._folded(link) if self.rng.random() < 0.25 else link

    def _folded(self, link: Link) -> Link:
        """Named as two relations through a node that was folded away: `a.b.jobs/a.job.firm`."""
        name, other = link.names[0], self.rng.choice(self.rng.choice(self.freebase)).names[0]
        *path, last = name.split(".")
        if self.rng.random() < 0.5:
            return replace(link, names=[f"{name}/{path[0]}.{last}.{other.split('.')[1]}"])
        return replace(link, names=[f"{'.'.join(path)}.{other.split('.')[-1]}/{path[0]}.{last}"])
