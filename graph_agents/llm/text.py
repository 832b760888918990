"""The text of prompts and replies: what a model said, without what it thought."""

import math
import re

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langchain_core.prompt_values import PromptValue

_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)THINK\]", re.IGNORECASE)
_PIECE = re.compile(r"[A-Za-z]{1,7}|\d{1,2}|\S|\n")


def reply_text(reply: BaseMessage | str) -> str:
    """A reply's text, without reasoning blocks or anything inside think tags.

    A closing tag with no opening one ends reasoning that the chat template began. An opening tag
    that is never closed means the model was cut off while it thought.
    """
    text = reply if isinstance(reply, str) else str(reply.text)
    kept: list[str] = []
    depth = start = 0
    for tag in _TAG.finditer(text):
        if not depth:
            kept.append(text[start : tag.start()])
        if not (tag[1] or tag[2]):
            depth += 1
        elif depth:
            depth -= 1
        else:
            kept.clear()
        start = tag.end()
    return ("".join(kept) + ("" if depth else text[start:])).strip()


def estimate_tokens(text: str) -> int:
    """About how many tokens a text has, with no tokenizer: short words, digit pairs and signs."""
    return math.ceil(1.05 * len(_PIECE.findall(text)))


def as_messages(prompt: LanguageModelInput) -> list[BaseMessage]:
    """Any input that a LangChain model takes, as messages."""
    if isinstance(prompt, str):
        return [HumanMessage(prompt)]
    return prompt.to_messages() if isinstance(prompt, PromptValue) else convert_to_messages(prompt)
