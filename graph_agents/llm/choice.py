"""A closed choice: how it is asked, and how the reply is read. `Caller.choose` makes the call."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import BaseMessage, HumanMessage

from graph_agents.errors import InputError
from graph_agents.llm.text import as_messages
from graph_agents.llm.usage import Usage

_JSON_ANSWER = re.compile(
    r'"answer"\s*:\s*("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[\da-f]{4})*")', re.I
)
_MARKED_ANSWER = re.compile(r"\b(?:answer|choice|label)\b[*\s]*(?:is\b:?|:)\s*(.+)", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|neither|nor|none|cannot|never)\b|n['’]t\b", re.IGNORECASE)
_DECORATION = " \t\r\n\"'`*.,:;!()[]"


@dataclass(frozen=True)
class Choice:
    """The outcome of a call that went through."""

    value: str | None  # one of the choices, or None when the reply did not name exactly one
    probabilities: dict[str, float] | None  # of every choice, when a local model scored them
    text: str
    usage: Usage
    cached: bool


def with_instruction(prompt: LanguageModelInput, choices: Sequence[str]) -> list[BaseMessage]:
    """The prompt, ending with the choices. At the end, they leave a shared prefix cacheable."""
    if isinstance(choices, str) or not choices or len(set(choices) - {""}) < len(choices):
        raise InputError("A closed choice needs a list of distinct choices, none of them empty.")
    instruction = f"Reply with exactly one of these and nothing else: {', '.join(choices)}"
    *earlier, last = as_messages(prompt)
    if last.type == "human" and isinstance(last.content, str):
        return [*earlier, HumanMessage(f"{last.content}\n\n{instruction}")]
    return [*earlier, last, HumanMessage(instruction)]


def choice_schema(choices: Sequence[str]) -> dict[str, Any]:
    """A JSON schema that only the choices fit, in the strict form that OpenAI asks for."""
    return {
        "title": "choice",
        "description": "Give the answer.",
        "type": "object",
        "properties": {"answer": {"type": "string", "enum": list(choices)}},
        "required": ["answer"],
        "additionalProperties": False,
    }


def read_choice(text: str, choices: Sequence[str]) -> str | None:
    """The one choice that a reply names. Where that takes a guess, None."""
    if text in choices:
        return text
    if field := _JSON_ANSWER.search(text):
        return _equal(json.loads(field[1]), choices)
    marked = _MARKED_ANSWER.findall(text)[-1:]
    text = marked[0] if marked else text
    # "B. It is unlike A" names B, but a reply that lists the choices line by line names none.
    openings = {
        _equal(line, choices) or _equal(re.split(r"[.:)]\s|\s[-(]", line)[0], choices)
        for line in text.splitlines()
    } - {None}
    if openings:
        return openings.pop() if len(openings) == 1 else None
    return _mentioned(text, choices)


def _equal(text: str, choices: Sequence[str]) -> str | None:
    if text in choices:
        return text
    bare = text.strip(_DECORATION).casefold()
    equal = [choice for choice in choices if choice.strip(_DECORATION).casefold() == bare]
    return equal[0] if bare and len(equal) == 1 else None


def _mentioned(text: str, choices: Sequence[str]) -> str | None:
    # Longest first, so that "machine learning" is not also a mention of "learning". A lone "A" or
    # "I" before another word is English.
    patterns = [
        rf"{choice}(?! (?!is\b|or\b|and\b)[a-z])"
        if choice in ("A", "a", "I")
        else re.escape(choice)
        if len(choice) == 1
        else f"(?i:{re.escape(choice)})"
        for choice in sorted(choices, key=len, reverse=True)
    ]
    mention = re.compile(rf"(?<![\w'’])(?<!\d\.)(?:{'|'.join(patterns)})(?![\w+#]|['’]\w|\.\d)")
    named = {_equal(found, choices) for found in mention.findall(text)}
    return named.pop() if len(named) == 1 and not _NEGATION.search(mention.sub("", text)) else None
