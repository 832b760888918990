"""The nodes' line to the LLM: prompts that fit, one budget, and a stop when the model is down."""

from collections.abc import Callable, Mapping
from typing import ClassVar, TypeVar

from langchain_core.messages import BaseMessage

from graph_agents.errors import ModelError
from graph_agents.labeling.prompts import Prompt
from graph_agents.llm.calls import Caller
from graph_agents.llm.usage import Meter
from graph_agents.parallel.workers import Shared

T = TypeVar("T")

MAX_PROMPT_TOKENS = 1500  # fits a 2,048-token context, for a model that does not state its own
TYPICAL_PROMPT_TOKENS = 700
FAILURES_IN_A_ROW = 12
_TEXT_LENGTHS = (160, 100, 60, 30, 12)
_ROOM_TO_REPLY = 128  # the list of choices and the reply


class ModelDownError(ModelError):
    """So many calls failed that this is an outage, and not one node's bad luck."""


class Failures:
    """Tells an outage from bad luck, by the calls that have failed since the last answer."""

    shared_methods: ClassVar[tuple[str, ...]] = ("note", "check")

    def __init__(self) -> None:
        self.answered = False
        self._recent: list[str] = []

    def note(self, failure: str | None) -> None:
        """Record a call. None is an answer."""
        if failure is None:
            self.answered, self._recent = True, []
        else:
            self._recent.append(failure)

    def check(self, limit: int) -> None:
        if len(recent := self._recent) >= limit:
            raise ModelDownError(
                f"{recent[-1]} ({len(recent)} calls in a row). "
                "Run again to resume: cached replies are not paid for twice."
            )


class Asker:
    """Shared by the nodes of one layer. A run's config reaches the model through the context."""

    def __init__(self, caller: Caller, meter: Meter) -> None:
        self.meter = meter
        self._caller = caller
        self._failures = Failures()
        stated = (getattr(caller.model, "profile", None) or {}).get("max_input_tokens")
        context = getattr(caller.model, "context_length", stated)
        self._room = min(MAX_PROMPT_TOKENS, context - _ROOM_TO_REPLY if context else 10**9)

    @property
    def shared(self) -> list[Shared]:
        """What workers must have in common, for the budget and resuming to hold."""
        cache = self._caller.cache
        return [self.meter, self._failures, *([cache] if cache else [])]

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
        if not self._failures.answered:
            self._failures.check(1)

    def _call(self, call: Callable[[], T]) -> T:
        self._failures.check(FAILURES_IN_A_ROW)
        try:
            reply = call()
        except ModelError as error:
            self._failures.note(str(error))
            raise
        self._failures.note(None)
        return reply

    def _fitted(self, prompt: Prompt) -> list[BaseMessage]:
        for length in _TEXT_LENGTHS:
            messages = prompt(length)
            if self._caller.estimate(messages).input_tokens <= self._room:
                break
        return messages
