"""What is asked of the router, and which backbones can take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from graph_agents.errors import InputError
from graph_agents.llm.text import as_messages, reply_text
from graph_agents.llm.usage import expected_usage
from graph_agents.routing.backbone import Backbone

MAX_QUERY_CHARACTERS = 4_000_000  # about a million tokens
METADATA_KEY = "routing"  # where a routed reply's `response_metadata` holds its decision
UNSUITED = "No backbone can take this request: it needs tools, images or a longer context."
_IMAGE_BLOCKS = ("image", "image_url", "input_image")


def check_query(query: str | None) -> str:
    if not query or query.isspace():
        raise InputError("The query is empty.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InputError(f"The query is past the limit of {MAX_QUERY_CHARACTERS:,} characters.")
    return query


@dataclass(frozen=True)
class Request:
    """
    Args:
        tools: The JSON of the tools that the model must be able to call, if any.
    """

    messages: Sequence[BaseMessage]
    tools: str = ""

    @classmethod
    def of(cls, prompt: LanguageModelInput, tools: str = "") -> "Request":
        request = cls(as_messages(prompt), tools)
        check_query(request.query)
        return request

    @cached_property
    def query(self) -> str:
        """What the user last said. The router decides on this text."""
        said = [message for message in self.messages if isinstance(message, HumanMessage)]
        text = "".join(message.text for message in (said or self.messages)[-1:])
        return text or "(an image)" * self.has_images

    @cached_property
    def has_images(self) -> bool:
        blocks = (b for m in self.messages if isinstance(m.content, list) for b in m.content)
        return any(isinstance(b, dict) and b.get("type") in _IMAGE_BLOCKS for b in blocks)

    @cached_property
    def tokens(self) -> int:
        return expected_usage([*self.messages, self.tools], 0).input_tokens

    def suits(self, backbone: Backbone, is_default: bool) -> bool:
        """Of the models that do not say whether they see images, only the default is sent any."""
        sees = is_default if backbone.takes_images is None else backbone.takes_images
        return (
            (not self.has_images or sees)
            and (not self.tools or backbone.takes_tools)
            and (backbone.context is None or self.tokens < backbone.context)
        )


def handed_over(messages: Sequence[BaseMessage], model: str | None = None) -> list[BaseMessage]:
    """A conversation fit for `model`: other models' replies keep only their text and tool calls,
    because a provider refuses reasoning blocks that it did not sign."""
    return [
        AIMessage(reply_text(message), tool_calls=message.tool_calls, id=message.id)
        if isinstance(message, AIMessage) and (model is None or author_of(message) != model)
        else message
        for message in messages
    ]


def author_of(message: BaseMessage) -> str | None:
    """The backbone that wrote a routed reply."""
    return message.response_metadata.get(METADATA_KEY, {}).get("model")
