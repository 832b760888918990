"""A model's failure as one line that holds no key."""

import os
import re
from collections.abc import Iterator, Mapping

from pydantic import SecretStr

from graph_agents.errors import ModelError

SECRET_NAME = re.compile(r"key|secret|passw|credential|auth|token(?!s|iz)", re.IGNORECASE)
_SECRET_TEXT = re.compile(r"\bsk-[\w*.-]+|(?<=Bearer )\S+|(?<=://)[^/\s]+(?=@)|(?<=key=)[^&\s'\"]+")
_SHORTEST_SECRET = 6  # hiding a placeholder such as "x" would only garble the message


def model_name(model: object) -> str:
    """What to call a model in a message."""
    names = (getattr(model, field, None) for field in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), type(model).__name__)


def model_error(model: object, error: BaseException) -> ModelError:
    """Describe a failed call. Raise it `from None`: servers echo keys in the original."""
    if isinstance(error, ModelError):
        return error
    return ModelError(f"The call to {model_name(model)} failed: {describe(error, model)}")


def describe(error: BaseException, model: object = None) -> str:
    """An error's kind and text, without the model's secrets or those of the environment."""
    text = str(error)
    for secret in sorted({*_secrets(model), *_secrets(os.environ)}, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    line = " ".join(_SECRET_TEXT.sub("***", text).split())[:400]
    return f"{type(error).__name__}: {''.join(filter(str.isprintable, line))}"


def status_of(error: BaseException) -> int | None:
    """The HTTP status behind an error, wherever the provider's client keeps it."""
    places = (
        (error, "status_code"),
        (getattr(error, "response", None), "status_code"),
        (error, "code"),
    )
    statuses = (getattr(owner, field, None) for owner, field in places)
    return next((status for status in statuses if isinstance(status, int)), None)


def _secrets(owner: object) -> Iterator[str]:
    fields = owner if isinstance(owner, Mapping) else getattr(owner, "__dict__", {})
    for name, value in fields.items():
        if isinstance(value, SecretStr):
            yield value.get_secret_value()
        elif isinstance(value, str) and SECRET_NAME.search(str(name)):
            yield value
        elif isinstance(value, dict) or name in ("bound", "runnable"):  # headers; wrapped models
            yield from _secrets(value)
