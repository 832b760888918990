"""Whether two replies give the same answer."""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from graph_agents.llm.text import reply_text
from graph_agents.routing.memory.log import BLANK

Compare = Callable[[str, str], bool]

_TAIL = 2000  # a final answer is at the end; reading no further back bounds the work
_MOST_WORDS, _MOST_CHARACTERS = 12, 160
_MARKER = re.compile(r"\banswer(?:\s+is\b[\s*]*:?|[\s*]*:)|^#### ", re.IGNORECASE | re.MULTILINE)
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}")
_SENTENCE_END = re.compile(r"(?<=\w\w|\W\d|.\))\.\s+(?=[A-Z])")
_VERDICT = re.compile(r"(yes|no|true|false)\s*(?:[,.;:!(]|$)", re.IGNORECASE)
_OPTION = re.compile(r"(?:option\s+)?(?:\(([a-z])\)(?:\W|$)|([a-z])(?:\)|[.:]\s|$))", re.IGNORECASE)
_CASE_MATTERS = re.compile(r"[a-z][A-Z]")  # as in code, and not in words
_NUMBER = re.compile(
    r"[$€£]?\s?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)%?"
    r"(?:\s+(?!hundred|thousand|million|billion|trillion|pi\b|[ap]m\b)[a-z]{2,}){0,3}",
    re.IGNORECASE,
)


def answer_as_written(reply: str) -> str:
    """What follows the last "Final answer:" or "the answer is", or is in the last `\\boxed{}`.
    A reply with neither is its own answer."""
    text = reply_text(reply)[-_TAIL:]
    if markers := list(_MARKER.finditer(text)):
        lines = text[markers[-1].end() :].strip("* \t\n").splitlines() or [""]
        restates_question = lines[0].rstrip().endswith("?")
        text = _SENTENCE_END.split(lines[-1 if restates_question else 0])[0]
    if boxed := _BOXED.findall(text):
        text = boxed[-1]
    return " ".join(text.split()).strip("*` ").removesuffix(".").strip("*` ")


def final_answer(reply: str) -> str | None:
    """A reply's final answer in a standard form, or None if it is more than a few words."""
    answer = _standard(unicodedata.normalize("NFKC", answer_as_written(reply)))
    is_short = len(answer.split()) <= _MOST_WORDS and len(answer) <= _MOST_CHARACTERS
    return answer if answer and is_short else None


def same_answer(one: str, other: str) -> bool:
    """The default comparison. Two replies that lack a short final answer do not agree."""
    answer = final_answer(one)
    return answer is not None and answer == final_answer(other)


def number_replies(replies: Sequence[str], compare: Compare | None) -> np.ndarray:
    """Live replies to one query, as the policy reads them: equal numbers where they agree."""
    if compare:
        return _number_by_comparing(replies, compare)
    return _number([final_answer(reply) for reply in replies], missing=np.nan)


def number_recorded(replies: Sequence[str | None], compare: Compare | None) -> np.ndarray:
    """The same for a log's `reply` cells, each of which is a final answer, or empty."""
    if compare:
        return _number_by_comparing(replies, compare)
    return _number([reply and (final_answer(reply) or reply) for reply in replies], missing=BLANK)


def _standard(text: str) -> str:
    if found := _VERDICT.match(text) or _OPTION.match(text):
        return found[found.lastindex or 1].casefold()
    if found := _NUMBER.fullmatch(text.strip("$")):
        digits = found[1].replace(",", "")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    return text if _CASE_MATTERS.search(text) else text.casefold()


def _number(answers: Sequence[str | None], missing: float) -> np.ndarray:
    return np.array([answers.index(a) if a else missing for a in answers], np.float32)


def _number_by_comparing(replies: Sequence[str | None], compare: Compare) -> np.ndarray:
    numbers = np.full(len(replies), BLANK, np.float32)
    firsts: dict[int, str] = {}
    for place, reply in enumerate(replies):
        if reply:
            first = next((i for i, other in firsts.items() if compare(other, reply)), place)
            firsts.setdefault(first, reply)
            numbers[place] = first
    return numbers
