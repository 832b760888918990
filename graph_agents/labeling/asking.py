"""The nodes' line to the LLM: prompts that fit, one budget, and a stop when the model is down."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from langchain_core.messages import BaseMessage

from graph_agents.errors import ModelError
from graph_agents.labeling.prompts import Prompt
from graph_agents.llm.calls import Caller
from graph_agents.llm.usage import Meter

T = TypeVar("T")

MAX_PROMPT_TOKENS = 1500  # fits a 2,048-token context, for a model that does not state its own
TYPICAL_PROMPT_TOKENS = 700
FAILURES_IN_A_ROW = 12
_TEXT_LENGTHS = (160, 100, 60, 30, 12)
_ROOM_TO_REPLY = 128  # the list of choices and the reply


class ModelDownError(ModelError):
    """So many calls failed that this is an outage, and not one node's bad luck."""


class Asker:
    """Shared by the nodes of one layer. A run's config reaches the model through the context."""

    def __init__(self, caller: Caller, meter: Meter) -> None:
        self.meter = meter
        self._caller = caller
        self._answered = False
        self._failures: list[ModelError] = []  # since the last answer
        stated = (getattr(caller.model, "profile", None) or {}).get("max_input_tokens")
        context = getattr(caller.model, "context_length", stated)
        self._room = min(MAX_PROMPT_TOKENS, context - _ROOM_TO_REPLY if context else 10**9)

    def choose(self, prompt: Prompt, choices: Mapping[str, T]) -> T | None:
        """The value of the choice that the model names, or None if it names none."""
        messages, meter = self._fitted(prompt), self.meter
        choice = self._call(lambda: self._caller.choose(messages, list(choices), meter=meter))
        return None if choice.value is None else choices[choice.value]

    def ask(self, prompt: Prompt, max_tokens: int) -> str:
        messages, meter = self._fitted(prompt), self.meter
        return self._call(
            lambda: self._caller.ask(messages, max_tokens=max_tokens, meter=meter)
        ).text

    def check_answered(self) -> None:
        """Raise if every call so far has failed."""
        if self._failures and not self._answered:
            raise self._down()

    def _call(self, call: Callable[[], T]) -> T:
        if len(self._failures) >= FAILURES_IN_A_ROW:
            raise self._down()
        try:
            reply = call()
        except ModelError as error:
            self._failures.append(error)
            raise
        self._answered, self._failures = True, []
        return reply

    def _down(self) -> ModelDownError:
        return ModelDownError(
            f"{self._failures[-1]} ({len(self._failures)} calls in a row). "
            "Run again to resume: cached replies are not paid for twice."
        )

    def _fitted(self, prompt: Prompt) -> list[BaseMessage]:
        for length in _TEXT_LENGTHS:
            messages = prompt(length)
            if self._caller.estimate(messages).input_tokens <= self._room:
                break
        return messages
