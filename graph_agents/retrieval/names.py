"""The graph's names in memory, for the look-ups that a database index cannot do."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from graph_agents.retrieval.english import singular
from graph_agents.retrieval.words import folded, name_key, plain_name

MAX_NAMES = 500_000  # past this, the rest link through the database's indexes
MAX_NAME_WORDS = 24
_QUALIFIER = re.compile(r"\s+\([^()]*\)$")


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self._spellings: dict[str, tuple[str, ...]] = {}
        for name in names:
            # "Paris (Texas)" also goes by "Paris".
            for form in {name, _QUALIFIER.sub("", name)}:
                key = plain_name(form)
                self._spellings[key] = (*self._spellings.get(key, ()), name)

    def spelled(self, key: str) -> tuple[str, ...]:
        """The names that differ from a key only in case, accents, spaces or punctuation."""
        return self._spellings.get(key, ())

    def spans(self, words: Sequence[str]) -> dict[tuple[int, int], tuple[str, ...]]:
        """The runs of words that spell names, perhaps in the plural."""
        found = {}
        keys = [(name_key([word]), name_key([singular(word)]) or word) for word in words]
        for start in range(len(words)):
            key = ""
            for end, (word, alone) in enumerate(keys[start : start + MAX_NAME_WORDS], start + 1):
                if names := self._spellings.get(key + word) or self._spellings.get(key + alone):
                    found[start, end] = names
                key += word
        return found

    def misspelt(self, key: str) -> list[str]:
        """The names nearest to a key, if a slip or two of the finger explains the difference."""
        slips = 0 if len(key.removeprefix("the")) < 5 else 1 if len(key) < 14 else 2
        lengths = range(len(key) - slips, len(key) + slips + 1) if slips else ()
        near = [
            (distance, other)
            for length in lengths
            for other, distance, _ in process.extract(
                key, self._by_length.get(length, ()), scorer=OSA.distance, score_cutoff=slips
            )
            if _digits(other) == _digits(key)  # "Order 1043" is no misspelling of "Order 1044"
        ]
        least = min(near, default=(0, ""))[0]
        return [n for distance, other in near if distance == least for n in self._spellings[other]]

    def containing(self, words: Sequence[str]) -> list[str]:
        """The name that holds all these words or has them as initials, if only one does.

        The same name with a number after it is another thing: a sequel, a version, an annex.
        """
        holds = pl.all_horizontal(
            pl.col("words").str.contains(f" {w} ", literal=True) for w in words
        )
        found = self._table.filter(holds | (pl.col("initials") == name_key(list(words))))["name"]
        keys, own = set(map(plain_name, found)), re.escape(name_key(list(words)))
        is_one = len(keys) == 1 and not re.fullmatch(rf"{own}\d+", min(keys))
        return found.to_list() if is_one else []

    def resembling(self, key: str) -> list[str]:
        """Names that look somewhat like a key, for embeddings to choose among."""
        near = process.extract(key, self._spellings.keys(), scorer=fuzz.ratio, score_cutoff=70)
        return [self._spellings[other][0] for other, _, _ in near]

    @cached_property
    def _by_length(self) -> dict[int, list[str]]:
        groups: dict[int, list[str]] = {}
        for key in self._spellings:
            groups.setdefault(len(key), []).append(key)
        return groups

    @cached_property
    def _table(self) -> pl.DataFrame:
        names = sorted({name for spellings in self._spellings.values() for name in spellings})
        words = [f" {' '.join(folded(name))} " for name in names]
        table = pl.DataFrame(
            {"name": names, "words": words}, {"name": pl.String, "words": pl.String}
        )
        capitals = pl.col("name").str.extract_all(r"\b\p{Lu}").list.join("").str.to_lowercase()
        return table.with_columns(initials=pl.when(capitals.str.len_chars() > 1).then(capitals))


def _digits(key: str) -> list[str]:
    return re.findall(r"\d+", key)
