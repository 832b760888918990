"""A LangChain chat model that runs in this process, on transformers."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, ClassVar, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import get_config_list
from pydantic import Field

from graph_agents.llm.batching import MAX_BATCH, batcher_for
from graph_agents.llm.engine import Job

_ROLES = {"human": "user", "ai": "assistant", "system": "system"}


class LocalChatModel(BaseChatModel):
    """A Hugging Face chat model. Calls made at the same time, from anywhere, share a batch.

    A call may pass `max_tokens`, `temperature` and `stop`. With `choices=[...]` the reply is the
    likeliest of them, and `response_metadata["choice_probabilities"]` scores them all.
    """

    model: str
    """A Hugging Face id or a folder, with safetensors weights."""
    max_tokens: int = Field(default=256, gt=0)
    temperature: float = Field(default=0.0, ge=0)
    stop: list[str] | None = None

    scores_choices: ClassVar[bool] = True

    def load(self) -> Self:
        """Load the weights now, and not at the first call."""
        batcher_for(self.model)
        return self

    @property
    def context_length(self) -> int:
        """How many tokens the prompt and the reply may have together."""
        return batcher_for(self.model).engine.context

    def get_token_ids(self, text: str) -> list[int]:
        return list(batcher_for(self.model).engine.encode(text))

    def batch(
        self,
        inputs: list[Any],
        config: RunnableConfig | list[RunnableConfig] | None = None,
        **kwargs: Any,
    ) -> list[AIMessage]:
        # LangChain's default is a thread per core, which would leave batches nearly empty.
        configs = get_config_list(config, len(inputs))
        for each in configs:
            each["max_concurrency"] = each.get("max_concurrency") or MAX_BATCH
        return super().batch(inputs, configs, **kwargs)

    @property
    def _llm_type(self) -> str:
        return "graph-agents-local"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return self.model_dump(include={"model", "max_tokens", "temperature", "stop"})

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        with self._running(self._job(messages, stop, **kwargs)) as job:
            return self._result(job.done.result())

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        with self._running(await asyncio.to_thread(self._job, messages, stop, **kwargs)) as job:
            return self._result(await asyncio.wrap_future(job.done))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        pieces: SimpleQueue[str | None] = SimpleQueue()
        job = self._job(messages, stop, **kwargs)
        job.on_text = pieces.put
        job.done.add_done_callback(lambda _: pieces.put(None))
        with self._running(job):
            while (piece := pieces.get()) is not None:
                yield ChatGenerationChunk(message=AIMessageChunk(content=piece))
        yield ChatGenerationChunk(
            message=AIMessageChunk(content="", **self._report(job.done.result()))
        )

    def _job(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None,
        *,
        choices: Sequence[str] = (),
        max_tokens: int | None = None,
        temperature: float | None = None,
        **_: Any,
    ) -> Job:
        engine = batcher_for(self.model).engine
        prompt = engine.encode_chat([(_ROLES.get(m.type, "user"), m.text) for m in messages])
        encoded = {choice: engine.encode(choice) for choice in choices}
        longest_choice = max(map(len, encoded.values()), default=0)
        room = engine.room_after(prompt, needed=longest_choice or 1)
        return Job(
            prompt,
            max_tokens=longest_choice or min(room, max_tokens or self.max_tokens),
            temperature=self.temperature if temperature is None else temperature,
            stop=[text for text in stop or self.stop or () if text],
            choices=encoded,
        )

    @contextmanager
    def _running(self, job: Job) -> Iterator[Job]:
        batcher_for(self.model).submit(job)
        try:
            yield job
        finally:  # after Ctrl-C, a cancelled task or a closed stream, nobody wants the rest
            job.abandoned = True
            job.done.cancel()

    def _result(self, job: Job) -> ChatResult:
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(job.text, **self._report(job)))]
        )

    def _report(self, job: Job) -> dict[str, Any]:
        metadata: dict[str, Any] = {"model_name": self.model, "finish_reason": job.finish_reason}
        if job.probabilities:
            metadata["choice_probabilities"] = job.probabilities
        usage = {"input_tokens": len(job.prompt), "output_tokens": job.output_tokens}
        usage["total_tokens"] = sum(usage.values())
        return {"response_metadata": metadata, "usage_metadata": usage}
