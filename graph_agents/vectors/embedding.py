"""Unit-length embeddings from any model, in batches, with a cache on disk."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graph_agents.errors import InputError, ModelError
from graph_agents.files.saving import cache_dir, database
from graph_agents.parallel.workers import Workers, batched
from graph_agents.progress import progress
from graph_agents.vectors import encoder

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

BATCH_SIZE = 512
_PROBE = "Which model wrote this vector?"
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS models (id INTEGER PRIMARY KEY, signature TEXT);
    CREATE TABLE IF NOT EXISTS vectors (
        model INTEGER, digest BLOB, vector BLOB, PRIMARY KEY (model, digest))
"""


class Embedder:
    """Wraps a LangChain `Embeddings`, or the default model when given none.

    Args:
        ray: The number of Ray workers that embed what the cache lacks.
    """

    def __init__(self, embeddings: "Embeddings | None" = None, *, ray: int = 0) -> None:
        self.embeddings = embeddings
        self.workers = Workers(ray)

    @cached_property
    def signature(self) -> dict[str, Any]:
        """What a saved file records about this model, as plain JSON.

        Two `Embeddings` of one class can be different models, so a user's is also known by its
        vector for a fixed sentence.
        """
        if self.embeddings is None:
            return {"name": encoder.DEFAULT_MODEL, "probe": []}
        names = (getattr(self.embeddings, field, None) for field in ("model", "model_name"))
        name = next((n for n in names if isinstance(n, str)), type(self.embeddings).__name__)
        return {"name": name, "probe": self._compute([_PROBE])[0].tolist()}

    def check(self, signature: Mapping[str, Any], what: str) -> None:
        """Refuse `what`, a saved thing, if another model made its vectors."""
        if not self._matches(signature):
            raise InputError(
                f"{what} was made with another embedding model ({signature['name']}) than this "
                f"one ({self.signature['name']}): pass the same embeddings, or train it again."
            )

    def embed_query(self, text: str) -> np.ndarray:
        """Embed one passing text, as `embed` would, without touching the cache."""
        return self._compute([text])[0]

    def embed(self, texts: Sequence[str], *, cache: bool = True) -> np.ndarray:
        """A float32 row per text. The cache holds a digest of each text, never the text."""
        if not len(texts):
            return np.empty((0, len(self.embed_query(_PROBE))), np.float32)
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            rows.setdefault(text, []).append(row)
        distinct = sorted(rows, key=len)  # like lengths in a batch need little padding
        result: np.ndarray | None = None
        with progress("Embedding", len(distinct)) as advance:
            for found in self._vectors(distinct, cache):
                for text, vector in found.items():
                    if result is None:
                        result = np.empty((len(texts), len(vector)), np.float32)
                    result[rows[text]] = vector
                advance(len(found))
        assert result is not None
        return result

    def _vectors(self, texts: list[str], cache: bool) -> Iterator[dict[str, np.ndarray]]:
        """Batches from the cache, then from the model. Only this process touches the cache."""
        missing = [] if cache else texts
        for batch in batched(texts, BATCH_SIZE) if cache else ():
            yield (found := self._load(batch))
            missing += [text for text in batch if text not in found]
        batches = batched(missing, BATCH_SIZE)
        for vectors, batch in zip(self.workers.map(self._compute, batches), batches, strict=True):
            found = dict(zip(batch, vectors, strict=True))
            if cache:
                self._save(found)
            yield found

    def _load(self, texts: list[str]) -> dict[str, np.ndarray]:
        digests, model = {_digest(text): text for text in texts}, self._cache_id
        marks = ",".join("?" * len(digests))
        with _database() as db:
            query = f"SELECT digest, vector FROM vectors WHERE model = ? AND digest IN ({marks})"
            found = db.execute(query, [model, *digests]).fetchall()
        return {digests[digest]: np.frombuffer(vector, np.float32) for digest, vector in found}

    def _save(self, vectors: Mapping[str, np.ndarray]) -> None:
        new = [(self._cache_id, _digest(text), row.tobytes()) for text, row in vectors.items()]
        with _database() as db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", new)

    @cached_property
    def _cache_id(self) -> int | None:
        mine = json.dumps(self.signature)
        with _database() as db:
            db.execute("BEGIN IMMEDIATE")
            for model, signature in db.execute("SELECT id, signature FROM models").fetchall():
                if self._matches(json.loads(signature)):
                    return int(model)
            return db.execute("INSERT INTO models (signature) VALUES (?)", [mine]).lastrowid

    def _matches(self, other: Mapping[str, Any]) -> bool:
        mine, theirs = self.signature["probe"], other["probe"]
        if self.signature["name"] != other["name"] or len(mine) != len(theirs):
            return False
        # Served models answer with a little noise from call to call.
        return bool(np.linalg.norm(np.subtract(mine, theirs)) < 0.05)

    def _compute(self, texts: list[str]) -> np.ndarray:
        if self.embeddings is None:
            vectors = encoder.encode(texts).astype(np.float32)
        else:
            vectors = np.asarray(self.embeddings.embed_documents(texts), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
            raise ModelError("The embedding model did not return a finite vector for each text.")
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def _database() -> AbstractContextManager[sqlite3.Connection]:
    return database(cache_dir("embeddings") / "vectors.sqlite", _SCHEMA)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
