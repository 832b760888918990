"""A model that the router may call: what it is, what it costs and what it can take."""

import math
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel, BaseLanguageModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableLambda

from graph_agents.errors import InputError, ModelError
from graph_agents.llm.models import Model, ModelSpec, load_model
from graph_agents.llm.usage import Price


@dataclass(frozen=True)
class Backbone:
    """
    Args:
        model: A LangChain model, a string that `load_model` takes (loaded on first use), or any
            Runnable from a question to an answer or documents. None can be chosen, not called.
        input_price: Dollars per million tokens. Unknown prices count as the pool's dearest; give
            0 for a model that is free.
        tools: Whether it calls tools. Like `images` and `context_tokens`, None asks the model.
        roles: The roles it may play. By default a model plays all, and another Runnable executes.
    """

    name: str
    model: ModelSpec | None = field(default=None, repr=False)
    description: str = ""
    _: KW_ONLY
    input_price: float | None = None
    output_price: float | None = None
    tools: bool | None = None
    images: bool | None = None
    context_tokens: int | None = None
    roles: Collection[str] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError("A backbone needs a name: Backbone('small', model).")
        for price in self.input_price, self.output_price:
            if price is not None and not 0 <= price < math.inf:
                raise InputError(f"The price of {self.name!r} must be 0 or more, not {price}.")

    @property
    def price(self) -> Price | None:
        """With one price given, the other is taken to be the same."""
        given = [price for price in (self.input_price, self.output_price) if price is not None]
        return Price(given[0], given[-1]) if given else None

    @property
    def is_language_model(self) -> bool:
        if self.model is None or isinstance(self.model, str):
            return True
        model = _unwrapped(self.model)
        return isinstance(model, BaseLanguageModel) or _binds_tools(model)

    @cached_property
    def runnable(self) -> Model:
        """The model, as something that takes messages and returns a message or text."""
        if self.model is None:
            raise ModelError(f"Backbone {self.name!r} has no model to call: pass one.")
        model = load_model(self.model)
        if self.is_language_model:
            return model
        return RunnableLambda(lambda messages: str(messages[-1].text)) | model | _as_text

    def trait(self, name: str) -> Any:
        """An attribute of the model, or None. A model named by a string is not loaded for this."""
        return getattr(_unwrapped(self.model), name, None)

    @property
    def takes_tools(self) -> bool:
        if (known := self._ability(self.tools, "tool_calling")) is not None:
            return bool(known)
        model = _unwrapped(self.model)
        if isinstance(model, BaseChatModel):
            return type(model).bind_tools is not BaseChatModel.bind_tools
        if isinstance(model, str):
            return not model.startswith("local:")
        return model is None or _binds_tools(model)

    @property
    def takes_images(self) -> bool | None:
        return self._ability(self.images, "image_inputs")

    @property
    def context(self) -> int | None:
        return self._ability(self.context_tokens, "max_input_tokens")

    def _ability(self, given: Any, key: str) -> Any:
        return (self.trait("profile") or {}).get(key) if given is None else given


def _unwrapped(model: Any) -> Any:
    """The model under `bind`, `with_retry` and `with_fallbacks`."""
    for name in "bound", "runnable":
        if (inner := getattr(model, "__dict__", {}).get(name)) is not None:
            return _unwrapped(inner)
    return model


def _binds_tools(model: Any) -> bool:
    """`init_chat_model`'s configurable model has this method, and no public class to know it by."""
    return hasattr(type(model), "bind_tools")


def _as_text(output: Any) -> str:
    if isinstance(output, BaseMessage):
        return str(output.text)
    if isinstance(output, Document):
        return output.page_content
    if isinstance(output, list):
        return "\n".join(map(_as_text, output))
    return "" if output is None else str(output)
