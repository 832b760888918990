"""The router as a drop-in chat model. It makes one decision and one call, so it streams."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from graph_agents.routing.single_call import DIAL_OPTIONS, SingleCall

# Callbacks see this model's run. Shown the inner one too, they would get each token twice.
_UNSEEN: RunnableConfig = {"callbacks": []}


class RoutedChatModel(BaseChatModel):
    """Each reply's `response_metadata["routing"]` holds the decision; `Router.feedback` takes it.

    If a backbone fails before it has written anything, the next best is tried.
    """

    router: Any = Field(exclude=True, repr=False)
    model: str = "router"  # its name in traces

    @property
    def _llm_type(self) -> str:
        return "graph-agents-router"

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, **options: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Only backbones that call tools are then chosen; each binds them in its own way."""
        options.pop("ls_structured_output_format", None)
        schemas = [t if isinstance(t, dict) else convert_to_openai_tool(t) for t in tools]
        return self.bind(tools=schemas, tool_choice=tool_choice, **options)

    # LangChain does not hand the config to `_generate`, so the dial travels as an option.

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AIMessage:
        return super().invoke(input, config, **_dial(config) | options)

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AIMessage:
        return await super().ainvoke(input, config, **_dial(config) | options)

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().stream(input, config, **_dial(config) | options)

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        return super().astream(input, config, **_dial(config) | options)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        call = SingleCall(self.router, messages, options | {"stop": stop})
        while True:
            with call.guarding(attempt := call.next_attempt()):
                return _result(attempt.whole(attempt.model.invoke(attempt.messages, _UNSEEN)))

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        call = SingleCall(self.router, messages, options | {"stop": stop})
        while True:
            with call.guarding(attempt := await asyncio.to_thread(call.next_attempt)):
                return _result(
                    attempt.whole(await attempt.model.ainvoke(attempt.messages, _UNSEEN))
                )

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        call = SingleCall(self.router, messages, options | {"stop": stop})
        while True:
            with call.guarding(attempt := call.next_attempt()):
                for piece in attempt.model.stream(attempt.messages, _UNSEEN):
                    yield ChatGenerationChunk(message=attempt.chunk(piece))
                yield ChatGenerationChunk(message=attempt.last_chunk())
                return

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        call = SingleCall(self.router, messages, options | {"stop": stop})
        while True:
            with call.guarding(attempt := await asyncio.to_thread(call.next_attempt)):
                async for piece in attempt.model.astream(attempt.messages, _UNSEEN):
                    yield ChatGenerationChunk(message=attempt.chunk(piece))
                yield ChatGenerationChunk(message=attempt.last_chunk())
                return


def _dial(config: RunnableConfig | None) -> dict[str, Any]:
    configurable = ensure_config(config)["configurable"]
    return {name: configurable[name] for name in DIAL_OPTIONS if name in configurable}


def _result(message: AIMessage) -> ChatResult:
    return ChatResult(generations=[ChatGeneration(message=message)])
