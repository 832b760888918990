"""From whatever a user calls a model to a LangChain model."""

import threading
from typing import Any

from langchain_core.language_models import BaseChatModel, BaseLLM
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from graph_agents.errors import InputError, ModelError
from graph_agents.llm.failures import describe

TIMEOUT_SECONDS = 120
LOCAL_PREFIX = "local:"
_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "max_new_tokens", "num_predict")
_NOT_THREAD_SAFE = ("vllm", "huggingface_pipeline", "llamacpp")  # engines in this process
_one_at_a_time = threading.Lock()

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


def ready_to_call(model: Model, max_tokens: int | None) -> Model:
    """The model, safe to call from many threads, and with its reply no longer than `max_tokens`."""
    if not isinstance(model, BaseChatModel | BaseLLM):
        return model
    field = next((name for name in _LENGTH_FIELDS if name in type(model).model_fields), None)
    if max_tokens and field and not 0 < (getattr(model, field) or 0) < max_tokens:
        model = model.model_copy(update={field: max_tokens})
    if model._llm_type not in _NOT_THREAD_SAFE:
        return model

    def in_turn(prompt: Any, config: RunnableConfig) -> Any:
        with _one_at_a_time:
            return model.invoke(prompt, config)

    return RunnableLambda(in_turn)
