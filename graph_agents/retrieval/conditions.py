"""Conditions that following edges cannot apply: ranges, negations and superlatives."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from graph_agents.retrieval.words import Word

_COMPARATIVE = "more|less|fewer|[a-z]+er"
_RANGE = re.compile(
    rf"\b(?:(?:{_COMPARATIVE})(?: [a-z]+)? than(?: or equal to)?|at least|at most|up to|prior to"
    r"|before|after|since|until|exceed(?:s|ing)?)\b"
    r"|\b(?:over|under|above|below|between|within)(?= \d)|\bfrom(?= \d+ to \d)"
    r"|\b(?:\d{3}0s|\d0s)\b|\b\d+ or (?:more|less|fewer|later|earlier|above|below)\b"
    r"|\b(?:start|begin|end)(?:s|ing|ning)? with\b"
)
_NEGATION = re.compile(
    r"\b(?:not|never|no|none|neither|nor|without|except|excluding|outside|only|other than"
    r"|apart from|besides|cannot|[a-z]+n t)\b"
)
_SUPERLATIVE = re.compile(
    r"\b(?:most|least|best|worst|first|last|top|maximum|minimum|average|fewest"
    r"|[a-z]{2,}(?:ggest|iest|ttest)|(?:high|low|large|small|old|new|young|late|long|short|tall"
    r"|cheap|dear|great|near|close|far|fast|slow|rich|poor|deep|wide|light|strong|weak)e?st)\b"
)
_SYMBOL = re.compile(r"[<>≤≥]=?|!=|≠")
_CONTEXT_WORDS = 3


class Condition(NamedTuple):
    """Words `start` to `end` signal it; `text` adds the words after them."""

    kind: Literal["range", "negation", "superlative"]
    start: int
    end: int
    text: str


def find_conditions(
    question: str, words: Sequence[Word], named: Collection[int], schema_names: Collection[str]
) -> list[Condition]:
    """The conditions in an English question, outside the `named` words and the schema's names."""
    texts = [
        "_" if i in named and not word.text.isdigit() else word.text for i, word in enumerate(words)
    ]
    line = " ".join(texts)
    found = []
    for kind, pattern in (
        ("range", _RANGE),
        ("negation", _NEGATION),
        ("superlative", _SUPERLATIVE),
    ):
        for match in pattern.finditer(line):
            start, end = line.count(" ", 0, match.start()), line.count(" ", 0, match.end()) + 1
            # "named after" and "first name" may be relations.
            pairs = (texts[max(start - 1, 0) : end], texts[start : end + 1])
            if not any(len(pair) > 1 and _is_part(pair, schema_names) for pair in pairs):
                found.append(_condition(kind, start, end, question, words))
    for match in _SYMBOL.finditer(question):
        if (after := sum(word.start < match.start() for word in words)) < len(words):
            text = question[words[max(after - 1, 0)].start : words[after].end]
            found.append(Condition("range", after, after, text))
    return sorted(found, key=lambda condition: condition.start)


def bounds(conditions: Sequence[Condition], words: Sequence[Word]) -> set[int]:
    """The places of the numbers that ranges compare with. They are not entities."""
    places = set()
    for condition in conditions:
        if condition.kind == "range" or words[condition.start].text == "top":
            reach = range(condition.start, min(condition.end + _CONTEXT_WORDS + 1, len(words)))
            for i in reach:
                if words[i].text[0].isdigit():
                    places.add(i)
                elif places & set(reach) and words[i].text not in ("and", "to"):
                    break
    return places


def set_aside(conditions: Sequence[Condition], words: Sequence[Word]) -> set[int]:
    """The places of words that would be misread as a hop: "not", "with the highest price"."""
    places: set[int] = set()
    for kind, start, end, _ in conditions:
        before = [word.text for word in words[max(start - 2, 0) : start]]
        if (
            kind == "superlative"
            and before[1:] == ["the"]
            and before[0] in ("has", "have", "had", "with")
        ):
            places.update(range(start - 2, end + 1))
        elif kind != "range":
            places.update(range(start, end))
    return places


def _is_part(pair: Sequence[str], schema_names: Collection[str]) -> bool:
    return any(f" {' '.join(pair)} " in f" {name} " for name in schema_names)


def _condition(kind: str, start: int, end: int, question: str, words: Sequence[Word]) -> Condition:
    last = words[min(end + _CONTEXT_WORDS, len(words)) - 1]
    return Condition(kind, start, end, question[words[start].start : last.end])  # type: ignore[arg-type]
