"""Approximate nearest neighbours in Chroma, in this process or on a server."""

import re
import tempfile
import threading
import uuid
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from typing import Any

import chromadb
import numpy as np
from chromadb.config import Settings

from graph_agents.errors import InputError, StoreError
from graph_agents.progress import progress
from graph_agents.vectors.index import Neighbours, VectorIndex, as_matrix

TIMEOUT_SECONDS = 300
_RESULTS_AT_ONCE = 10_000  # Chroma puts every result of a call into one SQL statement


class ChromaIndex(VectorIndex):
    """A collection of its own, under a random name, that holds vectors only. `close` deletes it.

    Args:
        server: A server's URL, or a Chroma client, which is left open. None runs Chroma in this
            process, in a private temporary folder.
    """

    def __init__(self, vectors: np.ndarray, server: Any = None) -> None:
        self._url = server if isinstance(server, str) else None
        self._size = 0
        self._adding = threading.Lock()
        self._cleanup = ExitStack()
        try:
            self._client = self._connect(server)
            self._collection = _call(
                self._client.create_collection,
                f"graph-agents-{uuid.uuid4().hex}",
                configuration={"hnsw": {"space": "ip"}},  # the default is L2
                embedding_function=None,
            )
            self._cleanup.callback(_call, self._client.delete_collection, self._collection.name)
            self.add(vectors)
        except BaseException:
            _close_quietly(self._cleanup)
            raise
        weakref.finalize(self, _close_quietly, self._cleanup)  # if its owner never closes it

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, such as a Ray worker's, searches the same collection and never deletes it."""
        if self._url is None:
            raise InputError("Another process can reach Chroma only by a server's URL.")
        return ChromaIndex._attach, (self._url, self._collection.name, self._size)

    @classmethod
    def _attach(cls, url: str, name: str, size: int) -> "ChromaIndex":
        index = cls.__new__(cls)
        index._url, index._size = url, size
        index._adding, index._cleanup = threading.Lock(), ExitStack()
        weakref.finalize(index, _close_quietly, index._cleanup)
        index._client = index._connect(url)
        index._collection = _call(index._client.get_collection, name, embedding_function=None)
        return index

    def add(self, vectors: np.ndarray) -> None:
        vectors = as_matrix(vectors)
        step = _call(self._client.get_max_batch_size)
        with self._adding, progress("Indexing", len(vectors)) as advance:
            for start in range(0, len(vectors), step):
                block = vectors[start : start + step]
                ids = [str(self._size + row) for row in range(len(block))]
                _call(self._collection.upsert, ids, block)  # `add` skips ids that a failure left
                self._size += len(block)
                advance(len(block))

    def close(self) -> None:
        self._size = 0
        self._cleanup.close()

    def _search(self, queries: np.ndarray, k: int) -> Neighbours:
        rows, distances = [], []
        step = max(1, _RESULTS_AT_ONCE // k)
        for start in range(0, len(queries), step):
            block = queries[start : start + step]
            found = _call(self._collection.query, block, n_results=k, include=["distances"])
            rows += found["ids"]
            distances += found["distances"]
        if any(len(row) < k for row in rows):
            raise StoreError(f"Chroma found fewer than {k} neighbours: use exact search.")
        return Neighbours(np.array(rows, np.int64), 1 - np.array(distances, np.float32))

    def _connect(self, server: Any) -> Any:
        settings = Settings(anonymized_telemetry=False)
        if server is None:
            # Chroma's in-memory client is one per process, and would be shared with the user's.
            folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="chroma-"))
            return self._cleanup.enter_context(_call(chromadb.PersistentClient, folder, settings))
        if not isinstance(server, str):
            return server
        if not server.startswith(("http://", "https://")):
            raise InputError("A Chroma server's URL starts with http:// or https://.")
        return self._cleanup.enter_context(_call(chromadb.HttpClient, server, settings=settings))


def _close_quietly(cleanup: ExitStack) -> None:
    with suppress(StoreError):
        cleanup.close()


def _call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call Chroma with a time limit, which its client has no setting for."""
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except Exception as error:  # Chroma raises its own errors, httpx's, and plain ones
            reason = re.sub(r"://\S+@", "://", " ".join(str(error).split()))[:300]
            outcome.set_exception(StoreError(f"Chroma failed: {reason}"))

    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(TIMEOUT_SECONDS)
    except TimeoutError:
        raise StoreError(f"Chroma did not answer within {TIMEOUT_SECONDS} seconds.") from None
