"""A scripted chat model, for testing logic."""

import json
import re
from collections.abc import Callable
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field


def tool_call(name, **args):
    """A reply that calls one tool."""
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call_{name}"}])


class ScriptedModel(BaseChatModel):
    """`ScriptedModel(reply=lambda prompt: "yes")`.

    `reply` is a text, or a function of the prompt (all the messages' texts, a line apart) that
    returns a text or an `AIMessage`, or raises. Usage is reported as one token a word.
    """

    reply: str | Callable[[str], str | AIMessage] = "ok"
    model: str = "scripted"
    reports_usage: bool = True
    prompts: list[str] = Field(default_factory=list, exclude=True)
    calls: list[dict[str, Any]] = Field(default_factory=list, exclude=True)  # messages and options

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=tools, **options)

    def _answer(self, messages, options):
        prompt = "\n".join(message.text for message in messages)
        self.prompts.append(prompt)
        self.calls.append({"messages": messages, **options})
        reply = self.reply(prompt) if callable(self.reply) else self.reply
        message = AIMessage(reply) if isinstance(reply, str) else reply.model_copy()
        if self.reports_usage and not message.usage_metadata:
            read, written = len(prompt.split()), max(1, len(message.text.split()))
            message.usage_metadata = {
                "input_tokens": read,
                "output_tokens": written,
                "total_tokens": read + written,
            }
        return message

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=self._answer(messages, options))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        message = self._answer(messages, options)
        is_text = isinstance(message.content, str)
        for piece in re.findall(r"\S+\s*|\s+", message.content) if is_text else [message.content]:
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        calls = [
            {"name": call["name"], "args": json.dumps(call["args"]), "id": call["id"], "index": i}
            for i, call in enumerate(message.tool_calls)
        ]
        last = AIMessageChunk("", tool_call_chunks=calls, usage_metadata=message.usage_metadata)
        yield ChatGenerationChunk(message=last)
