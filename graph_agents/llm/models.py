"""From whatever a user calls a model to a LangChain model."""

from typing import Any

from langchain_core.runnables import Runnable

from graph_agents.errors import InputError, ModelError
from graph_agents.llm.failures import describe

TIMEOUT_SECONDS = 120
LOCAL_PREFIX = "local:"

Model = Runnable[Any, Any]  # a chat model or an LLM, perhaps wrapped by `bind` or `with_retry`
ModelSpec = Model | str


def load_model(spec: ModelSpec) -> Model:
    """Return a model as it is, or build one from an `init_chat_model` or `local:` string."""
    if isinstance(spec, Runnable):
        return spec
    if not isinstance(spec, str) or not spec.removeprefix(LOCAL_PREFIX).strip():
        raise InputError(
            "A model is a LangChain model, a string such as 'openai:gpt-4o-mini', "
            "or 'local:<Hugging Face id or folder>'."
        )
    if spec.startswith(LOCAL_PREFIX):
        from graph_agents.llm.local import LocalChatModel

        return LocalChatModel(model=spec.removeprefix(LOCAL_PREFIX)).load()

    from langchain.chat_models import init_chat_model

    timeout: dict[str, Any] = {"timeout": TIMEOUT_SECONDS}
    try:
        # ChatOllama drops a `timeout` argument without a word.
        options = {"client_kwargs": timeout} if spec.startswith("ollama:") else timeout
        return init_chat_model(spec, **options)
    except Exception as error:
        raise ModelError(f"Cannot set up the model {spec!r}: {describe(error)}") from None
