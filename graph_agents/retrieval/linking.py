"""Linking: which words of a question name which nodes.

Every span that spells a name is a candidate. The mention model says which words read like a name at
all, so a node called "Who" does not capture the question word, and a name that the graph lacks is
noticed instead of being matched to one of its parts.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graph_agents.retrieval.english import AUXILIARIES, PREPOSITIONS, PRONOUNS, is_function_word
from graph_agents.retrieval.names import MAX_NAME_WORDS, NameIndex
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.retrieval.words import Word, name_key
from graph_agents.stores.protocol import GraphView

# All in log-odds.
_CLIP = 5.0
_PER_EXTRA_WORD = 3.0  # a long span seldom spells a name by chance
_KNOWN, _MISSPELT, _GUESSED, _UNKNOWN = 1.0, -1.0, -2.0, -2.5
_TOUCHING, _TOUCHING_CAPITALS = -2.0, -6.0  # two names side by side are more likely one
_WHOLE = 0.5  # over a name inside it
_WORTH_A_LOOK = -4.0
_LAST_RESORT = -6.0
_OTHER_CASE = -3.0

_LINKING_WORDS = AUXILIARIES | PREPOSITIONS
_SAME_MEANING = 0.7
_LEADING, _TRAILING = re.compile(r"[^\w\s]*$"), re.compile(r"[^\w\s]*")


class Seeds(NamedTuple):
    nodes: np.ndarray
    log_prior: float = 0.0


@dataclass
class Mention:
    """Words `start` to `end`. With no seeds, it is a name that the graph does not have."""

    start: int
    end: int
    text: str
    score: float
    seeds: list[Seeds] = field(default_factory=list)
    guessed: bool = False
    misspelt: bool = False


@dataclass(frozen=True)
class Linker:
    """Links one question.

    `spans` are the index's matches in it, and `odds` each word's log-odds of being in a name.
    """

    view: GraphView
    index: NameIndex
    space: WordSpace
    question: str
    words: Sequence[Word]
    spans: Mapping[tuple[int, int], tuple[str, ...]]
    odds: np.ndarray

    def link(self) -> list[Mention]:
        """Exact and normalised names first; then, for what is left, misspelt and partial ones."""
        candidates = list(self.spelled)
        chosen = self._choose(candidates)
        unknown = [mention for mention in chosen if not mention.seeds]
        if not chosen and self.odds.max() > _WORTH_A_LOOK:
            likeliest = int(self.odds.argmax())
            unknown = [self._mention(likeliest, likeliest + 1, _UNKNOWN, [])]
        if unknown:
            candidates += [found for mention in unknown for found in self._approximate(mention)]
            chosen = self._choose(candidates)
        chosen = [self._whole(mention, chosen) for mention in chosen]
        if any(mention.seeds and not mention.guessed for mention in chosen):
            return [m for m in chosen if (m.seeds and not m.guessed) or self._stands_out(m)]
        best = max(candidates, key=lambda mention: mention.score, default=None)
        return chosen or ([best] if best and best.score > _LAST_RESORT else [])

    def link_given(self, entities: Sequence[str]) -> list[Mention]:
        """Link the caller's keys or names, and find where the question has them, if it does."""
        by_key, by_name = self.view.find_keys(entities), self.view.find(entities, values=True)
        pronouns = [i for i, word in enumerate(self.words) if word.text in PRONOUNS]
        likely = self.link() + [self._mention(i, i + 1, 0, []) for i in pronouns]
        spelled = sorted(self.spelled, key=lambda mention: -mention.score)
        mentions: list[Mention] = []
        for entity in entities:
            nodes = by_key.get(entity) or by_name.get(entity) or []
            same = [m for m in spelled if any(np.isin(s.nodes, nodes).any() for s in m.seeds)]
            free = [
                m
                for m in same + likely
                if all(m.end <= other.start or m.start >= other.end for other in mentions)
            ]
            start, end = (free[0].start, free[0].end) if free else (len(self.words),) * 2
            seeds = [Seeds(np.unique(nodes))] if nodes else []
            mentions.append(Mention(start, end, entity, _CLIP, seeds))
        return sorted(mentions, key=lambda mention: mention.start)

    @cached_property
    def spelled(self) -> list[Mention]:
        """Every span that spells a name or a value, however little it reads like one."""
        spans = {span: (self._as_written(*span), names) for span, names in self.spans.items()}
        # Likely names are looked up as written too, so a node made a moment ago links at once.
        # Past the index's size, names in lower case are found by trying them with capitals.
        likely = np.flatnonzero(self.odds > _WORTH_A_LOOK).tolist()
        for span in ((a, b + 1) for a in likely for b in likely if 0 <= b - a < MAX_NAME_WORDS):
            if span not in spans:
                written = self._as_written(*span)
                spans[span] = written, tuple(text.title() for text in written if text.islower())
        names = {name for written, similar in spans.values() for name in (*written, *similar)}
        found = self.view.find(sorted(names), values=True)

        telling = self.question[1:] != self.question[1:].lower()
        mentions = []
        for (start, end), (written, similar) in spans.items():
            exact = {node for name in written for node in found.get(name, ())}
            other = {node for name in similar for node in found.get(name, ())} - exact
            doubt = bool(exact) * (_OTHER_CASE if telling else _OTHER_CASE / 3)
            seeds = [Seeds(np.array(sorted(n)), p) for n, p in ((exact, 0.0), (other, doubt)) if n]
            if seeds:
                bonus = _KNOWN + _PER_EXTRA_WORD * (end - start - 1)
                mentions.append(self._mention(start, end, bonus, seeds))
        return [self._above_its_parts(mention, mentions) for mention in mentions]

    def _above_its_parts(self, whole: Mention, spelled: list[Mention]) -> Mention:
        """Where the graph has both, "the Platform team" is Platform Team rather than Platform."""
        if any(is_function_word(self.words[i].text) for i in (whole.start, whole.end - 1)):
            return whole
        parts = (m for m in spelled if whole.start <= m.start and m.end <= whole.end)
        return replace(whole, score=max(m.score + _WHOLE * (m is not whole) for m in parts))

    def _as_written(self, start: int, end: int) -> set[str]:
        """The span alone, and with the punctuation that touches it: "Jr." and "Airplane!"."""
        first, last = self.words[start].start, self.words[end - 1].end
        before = len(_LEADING.findall(self.question[max(first - 2, 0) : first])[0])
        after = len(_TRAILING.findall(self.question[last : last + 2])[0])
        return {self.question[first - a : last + b] for a in {0, before} for b in range(after + 1)}

    def _approximate(self, unknown: Mention) -> list[Mention]:
        """Nodes that an unknown name may stand for. The name's ends are unsure by a word."""
        written = sorted(self._as_written(unknown.start, unknown.end))
        if found := self.view.find_by_scan(written):
            seeds = [Seeds(np.unique(np.concatenate(list(found.values()))))]
            return [self._mention(unknown.start, unknown.end, _KNOWN, seeds)]
        starts = range(max(unknown.start - 2, 0), unknown.start + 2)
        ends = range(unknown.end - 1, min(unknown.end + 2, len(self.words)) + 1)
        words = [word.text for word in self.words[unknown.start : unknown.end]]
        indexed = NameIndex(self.view.similar_names(words))
        mentions = []
        for start, end in ((a, b) for a in starts for b in ends if a < b):
            key = name_key([word.text for word in self.words[start:end]])
            exact = [*indexed.spelled(key)]
            names = exact or self.index.misspelt(key) + indexed.misspelt(key)
            if names and (seeds := self._seeds(names)):
                bonus = _MISSPELT + _PER_EXTRA_WORD / 2 * (end - start - 1)
                mentions.append(
                    replace(self._mention(start, end, bonus, seeds), misspelt=not exact)
                )
        covered = any(m.start <= unknown.start and unknown.end <= m.end for m in mentions)
        everyday = unknown.text.islower() and self.space.common.issuperset(words)
        if covered or name_key(words).isdigit() or (everyday and len(words) < 2):
            return mentions
        if words[-1] in _LINKING_WORDS:
            return mentions  # "Duke of" is the start of a longer name, and says nothing of which
        if unknown.text.islower():  # with no capitals to go by, a name's ends are its rare words
            rare = [i for i, word in enumerate(words) if word not in self.space.common] or [0]
            words = words if everyday else words[rare[0] : rare[-1] + 1]
        names = self.index.containing(words) or indexed.containing(words) or self._alike(words)
        if names and (seeds := self._seeds(names)):
            guess = self._mention(unknown.start, unknown.end, _GUESSED, seeds)
            mentions.append(replace(guess, guessed=True))
        return mentions

    def _whole(self, mention: Mention, chosen: list[Mention]) -> Mention:
        """A known name inside a longer one is not that name: "The Bank" in "The Bank Job"."""
        known = {i for m in chosen if m.seeds for i in range(m.start, m.end)}

        def reach(edge: int, way: int) -> int:
            for i in range(edge + way, edge + 4 * way, way):
                if not 0 < i < len(self.words) or i in known or self.odds[i] <= 0:
                    break
                first, last = sorted((i - way, i))
                if self.question[self.words[first].end : self.words[last].start] != " ":
                    break
                if self.question[self.words[i].start].isupper():
                    return reach(i, way)
                if self.words[i].text not in _LINKING_WORDS:
                    break
            return edge

        start, last = reach(mention.start, -1), reach(mention.end - 1, 1)
        if (
            not mention.seeds
            or mention.text.islower()
            or (start, last + 1) == (mention.start, mention.end)
        ):
            return mention
        return self._mention(start, last + 1, _UNKNOWN, [])

    def _stands_out(self, mention: Mention) -> bool:
        """Beside a name that the graph has, lower-case words are more likely just rare wording."""
        words = self.words[mention.start : mention.end]
        rare = sum(word.text not in self.space.common for word in words)
        return rare > 1 or not mention.text.islower()

    def _alike(self, words: list[str]) -> list[str]:
        """By embeddings, for single words only: two people's full names are often as near."""
        names = self.index.resembling(words[0]) if len(words) == 1 else []
        if not names:
            return []
        vectors = self.space.vectors([words[0], *names])
        likeness = vectors[1:] @ vectors[0]
        return [names[likeness.argmax()]] if likeness.max() >= _SAME_MEANING else []

    def _seeds(self, names: list[str]) -> list[Seeds]:
        found = self.view.find(sorted(set(names)), values=True)
        return [Seeds(np.unique([n for nodes in found.values() for n in nodes]))] if found else []

    def _mention(self, start: int, end: int, bonus: float, seeds: list[Seeds]) -> Mention:
        text = self.question[self.words[start].start : self.words[end - 1].end]
        score = float(self.odds[start:end].clip(-_CLIP, _CLIP).sum()) + bonus
        return Mention(start, end, text, score, seeds)

    def _choose(self, candidates: list[Mention]) -> list[Mention]:
        """The best-scoring set of mentions that do not overlap, unknown names among them."""
        likely = np.flatnonzero(self.odds > 0).tolist()
        options = candidates + [
            self._mention(first, last + 1, _UNKNOWN, [])
            for first in likely
            for last in likely
            if 0 <= last - first < MAX_NAME_WORDS and not self._is_broken(first, last)
        ]
        paths: list[tuple[float, list[Mention]]] = [(0.0, [])]
        for mention in sorted((m for m in options if m.score > 0), key=lambda m: m.end):
            score, before = max(
                (
                    (total + self._joining(path, mention), path)
                    for total, path in paths
                    if not path or path[-1].end <= mention.start
                ),
                key=lambda pair: pair[0],
            )
            paths.append((score + mention.score, [*before, mention]))
        return max(paths, key=lambda pair: pair[0])[1]

    def _joining(self, path: list[Mention], mention: Mention) -> float:
        if (
            not path
            or path[-1].end < mention.start
            or self._is_broken(mention.start - 1, mention.start)
        ):
            return 0.0
        capitals = all(self.question[self.words[mention.start - i].start].isupper() for i in (0, 1))
        return _TOUCHING_CAPITALS if capitals else _TOUCHING

    def _is_broken(self, first: int, last: int) -> bool:
        """Whether a list's punctuation stands between two words."""
        between = self.question[self.words[first].end : self.words[last].start]
        return any(mark in between for mark in ';"')
