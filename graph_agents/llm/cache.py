"""Replies kept on disk, so that a resumed run pays for no call twice."""

import hashlib
import json
from pathlib import Path
from typing import Any, ClassVar

from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import Runnable

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike, cache_dir, database
from graph_agents.llm.failures import SECRET_NAME

_SCHEMA = "CREATE TABLE IF NOT EXISTS replies (digest BLOB PRIMARY KEY, reply TEXT)"


class ReplyCache:
    """One model's replies, by a digest of its settings and the request. No prompt is stored."""

    shared_methods: ClassVar[tuple[str, ...]] = ("get", "put")

    def __init__(self, model: Runnable[Any, Any], path: PathLike | None = None) -> None:
        self._identity = _settings(model)
        self._path = Path(path or cache_dir("replies") / "replies.sqlite").absolute()

    def get(self, request: object) -> dict[str, Any] | None:
        with database(self._path, _SCHEMA) as db:
            query = "SELECT reply FROM replies WHERE digest = ?"
            row = db.execute(query, [self._digest(request)]).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, request: object, reply: dict[str, Any]) -> None:
        with database(self._path, _SCHEMA) as db:
            row = [self._digest(request), json.dumps(reply)]
            db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", row)

    def _digest(self, request: object) -> bytes:
        text = json.dumps([self._identity, request], sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).digest()


def _settings(value: object) -> object:
    """What decides a model's replies. Keys are left out, so a new key keeps the cache."""
    if isinstance(value, BaseLanguageModel):
        fields = type(value).model_fields
        own = {name: getattr(value, name) for name in fields if not fields[name].exclude}
        # A client may have taken its server from the environment.
        own["server"] = str(getattr(getattr(value, "root_client", None), "base_url", ""))
        return [type(value).__qualname__, _settings({**own, **value._identifying_params})]
    if isinstance(value, Runnable):
        wrapped = {"bound", "kwargs", "runnable", "fallbacks"} & vars(value).keys()
        if not wrapped:
            raise InputError(f"Cannot cache a {type(value).__name__}: pass a chat model or an LLM.")
        return {name: _settings(getattr(value, name)) for name in wrapped}
    if isinstance(value, dict):
        return {str(k): _settings(v) for k, v in value.items() if not SECRET_NAME.search(str(k))}
    if isinstance(value, list | tuple):
        return [_settings(item) for item in value]
    return value if isinstance(value, str | int | float) else None
