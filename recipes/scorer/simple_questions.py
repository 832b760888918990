"""Real wordings of Freebase relations, from SimpleQuestions (Bordes et al., 2015; CC BY 3.0).

The set does not mark its entities. The entity is taken to be the run of words that the other
questions about the same relation do not share.
"""

import gzip
import json
import math
from collections import Counter, defaultdict
from typing import NamedTuple

from benchmarks.data import DATA
from graph_agents.retrieval.english import conjugate, singular
from graph_agents.retrieval.teaching.wording import Wording
from graph_agents.retrieval.words import folded, split
from graph_agents.stores.exposure import words_of
from recipes.scorer.written_schemas import Link, Type


class Marked(NamedTuple):
    """A question's words as written, and the slice of them that names its entity."""

    words: list[str]
    start: int
    end: int


def read_questions() -> dict[str, list[Marked]]:
    """Questions by relation, less those that are also asked of the FB15k-237 graph."""
    reported = {row["question"] for row in _rows("fb15k237")}
    texts = defaultdict(list)
    for row in _rows("relation-paths"):
        if row["question"] not in reported:
            texts[row["paths"][0][0]].append(row["question"])
    overall = Counter(w for group in texts.values() for text in group for w in set(folded(text)))
    return {
        relation: marked
        for relation, group in sorted(texts.items())
        if (marked := _mark(relation, group, overall))
    }


def links_by_domain(
    questions: dict[str, list[Marked]], written: list[list[Link]]
) -> list[list[Link]]:
    """Freebase's domains. The set gives no tail types, so each is guessed from a name."""
    like: dict[str, Type] = {}
    for link in (link for links in written for link in links):
        for text in (*link.tail.nouns, *link.wording.roles, *link.wording.has_it):
            like.setdefault(text, link.tail)
        for verb in link.wording.does:
            like.setdefault(f"{conjugate(verb).participle} by", link.tail)
    types: dict[str, dict[str, Type]] = defaultdict(dict)
    for relation in questions:
        *domain, kind, _ = relation.split(".")
        noun = words_of(kind)
        types[".".join(domain)].setdefault(noun, Type(noun, [noun, noun.split()[-1]]))
    domains = defaultdict(list)
    for relation, marked in questions.items():
        *path, kind, name = relation.split(".")
        domain, role = ".".join(path), words_of(name)
        head = types[domain][words_of(kind)]
        head.examples += [" ".join(m.words[m.start : m.end]) for m in marked[:4]]
        del head.examples[12:]
        words = singular(role).split() or [role]
        guesses = (
            " ".join(words),
            words[-1],
            words[0],
            f"{domain} {words[-1]}",
            f"{head.name} {words[-1]}",
        )
        tail = next(
            (known[g] for g in guesses for known in (types[domain], like) if g in known), Type("")
        )
        asks = [
            " ".join(
                [*folded(" ".join(m.words[: m.start])), "{}", *map(str.lower, m.words[m.end :])]
            )
            for m in marked
        ]
        verbal = role.endswith((" by", " of", " in", " to", " for", " after", " from", " on"))
        wording = Wording(
            roles=[] if verbal else [singular(role)],
            has_it=[role] * verbal,
            asks=asks,
            sources=head.nouns,
            targets=tail.nouns,
        )
        domains[domain].append(Link(head, tail, wording, [relation], math.sqrt(len(asks))))
    return list(domains.values())


def _rows(folder: str) -> list[dict]:
    files = sorted((DATA / "kgqa" / folder / "simplequestions").glob("*.jsonl.gz"))
    return [
        json.loads(line) for f in files for line in gzip.decompress(f.read_bytes()).splitlines()
    ]


def _mark(relation: str, texts: list[str], overall: Counter[str]) -> list[Marked]:
    here = Counter(word for text in texts for word in set(folded(text)))
    stems = {word[:5] for word in words_of(relation).split()}

    def evidence(word: str, written: str, place: int) -> float:
        capital = 1.5 * (place > 0 and written[0].isupper())
        if word[:5] in stems:
            return capital - 2.5
        if overall[word] > 1500:
            return capital - 0.7
        if here[word] >= max(3, len(texts) / 25) or overall[word] > 250:
            return capital - 1.6
        return capital + (2 if overall[word] < 10 else 1 if overall[word] < 60 else 0.2)

    marked = []
    for text in texts:
        words = split(text)
        written = [text[word.start : word.end] for word in words]
        scores = [evidence(word.text, written[i], i) for i, word in enumerate(words)]
        spans = [(a, b) for a in range(len(words)) for b in range(a + 1, len(words) + 1)]
        start, end = max(spans, key=lambda span: sum(scores[slice(*span)]), default=(0, 0))
        rest = words[:start] + words[end:]
        if sum(scores[start:end]) >= 1 and len(rest) > 1 and all(overall[w.text] > 2 for w in rest):
            marked.append(Marked(written, start, end))
    return marked
