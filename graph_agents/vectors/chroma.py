"""Approximate nearest neighbours in Chroma, in this process or on a server."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import chromadb
import numpy as np
from chromadb.config import Settings

from graph_agents.errors import StoreError
from graph_agents.progress import progress
from graph_agents.vectors.index import Neighbours, VectorIndex, as_matrix

_RESULTS_AT_ONCE = 10_000  # Chroma puts every result of a call into one SQL statement


class ChromaIndex(VectorIndex):
    """A collection of its own, under a random name, that holds vectors only. `close` deletes it.

    Args:
        server: A server's URL or a Chroma client. None keeps the collection in memory.
    """

    def __init__(self, vectors: np.ndarray, server: Any = None) -> None:
        self._size = 0
        self._lock = threading.Lock()
        with _failures():
            self._client = _connect(server)
            self._collection = self._client.create_collection(
                f"graph-agents-{uuid.uuid4().hex}",
                configuration={"hnsw": {"space": "ip"}},  # the default is L2
                embedding_function=None,
            )
        self.add(vectors)

    def __len__(self) -> int:
        return self._size

    def add(self, vectors: np.ndarray) -> None:
        vectors = as_matrix(vectors)
        with self._lock, _failures(), progress("Indexing", len(vectors)) as advance:
            step = self._client.get_max_batch_size()
            for start in range(0, len(vectors), step):
                block = vectors[start : start + step]
                ids = [str(self._size + row) for row in range(len(block))]
                self._collection.upsert(ids, block)  # `add` would skip ids left by a failed call
                self._size += len(block)
                advance(len(block))

    def close(self) -> None:
        with _failures():
            self._client.delete_collection(self._collection.name)
        self._size = 0

    def _search(self, queries: np.ndarray, k: int) -> Neighbours:
        rows, distances = [], []
        step = max(1, _RESULTS_AT_ONCE // k)
        with _failures():
            for start in range(0, len(queries), step):
                block = queries[start : start + step]
                found = self._collection.query(block, n_results=k, include=["distances"])
                rows += found["ids"]
                distances += found["distances"]
            return Neighbours(np.array(rows, np.int64), 1 - np.array(distances, np.float32))


def _connect(server: Any) -> Any:
    settings = Settings(anonymized_telemetry=False)
    if server is None:
        return chromadb.EphemeralClient(settings)
    return chromadb.HttpClient(server, settings=settings) if isinstance(server, str) else server


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Chroma raises its own errors, httpx's, and plain ones
        raise StoreError(f"Chroma failed: {' '.join(str(error).split())[:300]}") from error
