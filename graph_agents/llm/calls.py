"""The one way the package calls a model: metered, cached on request, and with clean errors."""

import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel, BaseLLM, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp

from graph_agents.errors import GraphAgentsError
from graph_agents.files.saving import PathLike
from graph_agents.llm.cache import ReplyCache
from graph_agents.llm.choice import Choice, choice_schema, read_choice, with_instruction
from graph_agents.llm.failures import model_error, status_of
from graph_agents.llm.models import Model, ModelSpec, load_model, ready_to_call
from graph_agents.llm.text import as_messages, reply_text
from graph_agents.llm.usage import Meter, Price, Usage, expected_usage, usage_of

EXPECTED_REPLY_TOKENS = 256  # reserved for a reply when nothing limits its length
EXPECTED_CHOICE_TOKENS = 16
_REJECTED = (400, 422, 501)


@dataclass(frozen=True)
class Reply:
    """A model's answer, without its reasoning. From the cache, it used nothing."""

    text: str
    usage: Usage = field(default_factory=Usage)
    cached: bool = False
    probabilities: dict[str, float] | None = None  # of each choice, from a local model
    id: str | None = None  # give it to a message made of this, or a graph streams the text twice


class _Request(NamedTuple):
    model: Model
    input: Any
    config: RunnableConfig
    options: dict[str, Any]


# The logic is written once, as steps that yield each request and are sent its outcome. `_run` and
# `_arun` differ only in how they wait.
_Steps = Generator[_Request, Any, Reply]


class Caller:
    """Calls one model. A failed call raises `ModelError`, a refused one `BudgetExceededError`.

    Share one between threads and tasks: it remembers that a server rejects JSON schemas.

    Args:
        model: Anything `load_model` takes.
        meter: Counts the calls and holds the budget. Each call may name another.
        price: The model's price, to count dollars.
        cache: True keeps replies in the user's cache folder, a path keeps them in that file.
    """

    def __init__(
        self,
        model: ModelSpec,
        *,
        meter: Meter | None = None,
        price: Price | None = None,
        cache: bool | PathLike = False,
    ) -> None:
        self.model = load_model(model)
        self.meter = meter or Meter()
        self.price = price
        self.cache = ReplyCache(self.model, None if cache is True else cache) if cache else None
        self._takes_schema = isinstance(self.model, BaseChatModel)

    def ask(
        self,
        prompt: LanguageModelInput,
        config: RunnableConfig | None = None,
        *,
        max_tokens: int | None = None,
        stream: bool = False,
        meter: Meter | None = None,
    ) -> Reply:
        """One plain call. Its tokens reach a graph's message stream only with `stream`."""
        return _run(self._reply(as_messages(prompt), (), max_tokens, _tag(config, stream), meter))

    async def aask(
        self,
        prompt: LanguageModelInput,
        config: RunnableConfig | None = None,
        *,
        max_tokens: int | None = None,
        stream: bool = False,
        meter: Meter | None = None,
    ) -> Reply:
        """`ask`, awaited."""
        steps = self._reply(as_messages(prompt), (), max_tokens, _tag(config, stream), meter)
        return await _arun(steps)

    def choose(
        self,
        prompt: LanguageModelInput,
        choices: Sequence[str],
        config: RunnableConfig | None = None,
        *,
        meter: Meter | None = None,
    ) -> Choice:
        """Ask for one of `choices`. A last line that lists them is added to the prompt."""
        steps = self._reply(with_instruction(prompt, choices), choices, None, _tag(config), meter)
        return _as_choice(_run(steps), choices)

    async def achoose(
        self,
        prompt: LanguageModelInput,
        choices: Sequence[str],
        config: RunnableConfig | None = None,
        *,
        meter: Meter | None = None,
    ) -> Choice:
        """`choose`, awaited."""
        steps = self._reply(with_instruction(prompt, choices), choices, None, _tag(config), meter)
        return _as_choice(await _arun(steps), choices)

    def estimate(self, prompt: LanguageModelInput, output_tokens: int | None = None) -> Usage:
        """What one call should use. Multiply it by a job's calls for `Meter.check_job`."""
        return expected_usage(prompt, output_tokens or EXPECTED_REPLY_TOKENS, self.price)

    def _reply(
        self,
        messages: list[BaseMessage],
        choices: Sequence[str],
        max_tokens: int | None,
        config: RunnableConfig,
        meter: Meter | None,
    ) -> _Steps:
        key = [[(message.type, message.content) for message in messages], choices, max_tokens]
        if self.cache and (saved := self.cache.get(key)):
            return Reply(**saved, cached=True)

        expected = self.estimate(messages, EXPECTED_CHOICE_TOKENS if choices else max_tokens)
        with (meter or self.meter).reserve(expected) as reservation:
            outcome = yield from self._send(messages, choices, max_tokens, config)
            message = self._message(outcome)
            reservation.usage = usage_of(messages, message, self.price)

        text = reply_text(message)
        if choices and (tool_calls := getattr(message, "tool_calls", None)):
            text = json.dumps(tool_calls[0]["args"])  # some providers enforce a schema as a tool
        probabilities = message.response_metadata.get("choice_probabilities")
        if self.cache and text:  # an empty reply is worth another try
            self.cache.put(key, {"text": text, "probabilities": probabilities})
        return Reply(text, reservation.usage, probabilities=probabilities, id=message.id)

    def _send(
        self,
        messages: list[BaseMessage],
        choices: Sequence[str],
        max_tokens: int | None,
        config: RunnableConfig,
    ) -> Generator[_Request, Any, Any]:
        """Hold the model to the choices in the strictest way it allows."""
        if choices and getattr(self.model, "scores_choices", False):
            return (yield _Request(self.model, messages, config, {"choices": list(choices)}))

        rejected = False
        if choices and (constrained := self._with_schema(choices)):
            outcome = yield _Request(constrained, messages, config, {})
            rejected = isinstance(outcome, Exception) and status_of(outcome) in _REJECTED
            if not rejected:
                return outcome["raw"] if isinstance(outcome, dict) else outcome

        # An LLM would put "Human:" before a list of messages.
        is_llm = isinstance(self.model, BaseLLM)
        prompt = "\n\n".join(message.text for message in messages) if is_llm else messages
        outcome = yield _Request(ready_to_call(self.model, max_tokens), prompt, config, {})
        if rejected and not isinstance(outcome, BaseException):
            self._takes_schema = False  # only now is it clear that the schema was the cause
        return outcome

    def _with_schema(self, choices: Sequence[str]) -> Model | None:
        if self._takes_schema and isinstance(self.model, BaseChatModel):
            try:
                return self.model.with_structured_output(choice_schema(choices), include_raw=True)
            except (NotImplementedError, TypeError, ValueError):
                self._takes_schema = False
        return None

    def _message(self, outcome: Any) -> BaseMessage:
        if completion := getattr(outcome, "completion", None):
            # OpenAI's client raises when a reply to a schema is cut off, yet it is still a reply.
            return _cut_off_reply(completion)
        if isinstance(outcome, GraphBubbleUp | GraphAgentsError):
            raise outcome
        if isinstance(outcome, Exception):
            raise model_error(self.model, outcome) from None
        return outcome if isinstance(outcome, BaseMessage) else AIMessage(str(outcome))


def _cut_off_reply(completion: Any) -> AIMessage:
    message = AIMessage(completion.choices[0].message.content or "")
    if used := completion.usage:
        message.usage_metadata = {
            "input_tokens": used.prompt_tokens,
            "output_tokens": used.completion_tokens,
            "total_tokens": used.total_tokens,
        }
    return message


def _tag(config: RunnableConfig | None, stream: bool = False) -> RunnableConfig:
    config = ensure_config(config)
    return config if stream else {**config, "tags": [*config.get("tags", []), TAG_NOSTREAM]}


def _as_choice(reply: Reply, choices: Sequence[str]) -> Choice:
    value = read_choice(reply.text, choices)
    return Choice(value, reply.probabilities, reply.text, reply.usage, reply.cached)


def _run(steps: _Steps) -> Reply:
    outcome = None
    try:
        while True:
            model, prompt, config, options = steps.send(outcome)
            try:
                outcome = model.invoke(prompt, config, **options)
            except Exception as error:
                outcome = error
    except StopIteration as finished:
        return finished.value
    finally:
        steps.close()


async def _arun(steps: _Steps) -> Reply:
    outcome = None
    try:
        while True:
            model, prompt, config, options = steps.send(outcome)
            try:
                outcome = await model.ainvoke(prompt, config, **options)
            except Exception as error:
                outcome = error
    except StopIteration as finished:
        return finished.value
    finally:
        steps.close()
