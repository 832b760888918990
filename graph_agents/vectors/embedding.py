"""Unit-length embeddings from any model, in batches, with a cache on disk."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from graph_agents.errors import InputError, ModelError
from graph_agents.files.saving import cache_dir, database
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
    """Wraps a LangChain `Embeddings`, or the default model when given none."""

    def __init__(self, embeddings: "Embeddings | None" = None) -> None:
        self.embeddings = embeddings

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
            for start in range(0, len(distinct), BATCH_SIZE):
                batch = distinct[start : start + BATCH_SIZE]
                vectors = self._cached(batch) if cache else self._compute(batch)
                for text, vector in zip(batch, vectors, strict=True):
                    if result is None:
                        result = np.empty((len(texts), len(vector)), np.float32)
                    result[rows[text]] = vector
                advance(len(batch))
        assert result is not None
        return result

    def _cached(self, texts: list[str]) -> list[np.ndarray]:
        digests = {hashlib.sha256(t.encode(errors="surrogatepass")).digest(): t for t in texts}
        path = cache_dir("embeddings") / "vectors.sqlite"
        model = self._cache_id
        marks = ",".join("?" * len(digests))
        with database(path, _SCHEMA) as db:
            query = f"SELECT digest, vector FROM vectors WHERE model = ? AND digest IN ({marks})"
            found = dict(db.execute(query, [model, *digests]))
        if missing := [digest for digest in digests if digest not in found]:
            vectors = self._compute([digests[digest] for digest in missing])
            found.update(zip(missing, (vector.tobytes() for vector in vectors), strict=True))
            with database(path, _SCHEMA) as db:
                new = [(model, digest, found[digest]) for digest in missing]
                db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", new)
        return [np.frombuffer(found[digest], np.float32) for digest in digests]

    @cached_property
    def _cache_id(self) -> int | None:
        mine = json.dumps(self.signature)
        with database(cache_dir("embeddings") / "vectors.sqlite", _SCHEMA) as db:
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
