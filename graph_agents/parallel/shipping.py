"""Pickling what workers need. Locks and models' clients are made anew where they arrive."""

import io
import threading
from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseLanguageModel
from pydantic import BaseModel
from ray import cloudpickle

from graph_agents.errors import GraphAgentsError, InputError

Recipe = tuple[Callable[..., Any], tuple[Any, ...]]  # makes an object, from these arguments

_LOCK = type(threading.Lock())
_MODELS = BaseLanguageModel, Embeddings
_CLIENTS = {"client", "async_client", "root_client", "root_async_client"}


def pack(value: object, stand_ins: Mapping[int, Recipe] | None = None) -> bytes:
    """Pickle `value`. An object whose `id` is in `stand_ins` arrives as what its recipe makes."""

    class Pickler(cloudpickle.CloudPickler):
        def reducer_override(self, part: Any) -> Any:
            return (stand_ins or {}).get(id(part)) or _anew(part) or super().reducer_override(part)

    packed = io.BytesIO()
    try:
        Pickler(packed).dump(value)
    except GraphAgentsError:
        raise
    except Exception as error:
        raise InputError(
            f"A model, an action or a planner cannot be sent to Ray's workers ({error}): give a "
            "model as a string, and open connections inside your functions."
        ) from None
    return packed.getvalue()


def _anew(part: object) -> Recipe | None:
    if isinstance(part, _LOCK):
        return _lock, ()
    if not isinstance(part, BaseModel) or not issubclass(type(part), _MODELS):
        return None
    try:
        cloudpickle.dumps(part)
    except Exception:  # it holds a client, which its constructor makes from the other fields
        fields, given = type(part).model_fields, part.model_fields_set - _CLIENTS
        arguments = {fields[name].alias or name: getattr(part, name) for name in given}
        return type(part).model_validate, (arguments,)
    return None


def _lock() -> object:
    return threading.Lock()
