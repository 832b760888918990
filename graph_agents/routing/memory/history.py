"""Past outcomes in SQLite: bounded, private to a tenant, and safe across threads and processes."""

import json
import logging
import shutil
import sqlite3
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from pathlib import Path

import numpy as np

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike, atomic_path, database
from graph_agents.routing.memory.log import FIELDS, Hub, Log, no_outcomes
from graph_agents.routing.memory.space import SHAPE_SIZE
from graph_agents.vectors.embedding import Embedder

logger = logging.getLogger(__name__)

SHARED = ""  # the tenant whose rows every tenant reads
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS embedding (only INTEGER PRIMARY KEY, signature TEXT);
    CREATE TABLE IF NOT EXISTS queries (
        age INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT, id TEXT, text TEXT,
        hubs TEXT, features BLOB, outcomes BLOB, UNIQUE (tenant, id));
    CREATE INDEX IF NOT EXISTS by_age ON queries (tenant, age)
"""


class History:
    """Embeddings and outcomes of past queries. Replies are kept only as who agreed with whom.

    Args:
        path: A SQLite file. Without one the history lasts as long as the object.
        max_queries: For each tenant. Past it, the oldest are dropped.
        keep_text: Keep each query's text too.
    """

    def __init__(
        self, path: PathLike | None = None, *, max_queries: int = 200_000, keep_text: bool = False
    ) -> None:
        if max_queries < 1:
            raise InputError(f"max_queries must be 1 or more, not {max_queries}.")
        if path is None:
            path = Path(tempfile.mkdtemp(prefix="graph-agents-"), "history.sqlite")
            weakref.finalize(self, shutil.rmtree, path.parent, ignore_errors=True)
        self.path, self.max_queries, self.keep_text = Path(path), max_queries, keep_text
        self.tenant = SHARED
        self._owner: History | None = None  # of the file, which a view must keep alive

    def of(self, tenant: str) -> "History":
        """A view that reads the shared rows and this tenant's, and writes only this tenant's."""
        if not tenant:
            raise InputError("A tenant needs a name.")
        view = copy(self)
        view.tenant, view._owner = tenant, self
        return view

    def __len__(self) -> int:
        return self._select("count(*)")[0][0] if self.path.exists() else 0

    def add(self, ids: Sequence[str], texts: Sequence[str], log: Log, embedder: Embedder) -> None:
        """Add rows. One with the id of an earlier row replaces it."""
        if len(log) > self.max_queries:
            logger.warning("Only the last %s of %s queries are kept.", self.max_queries, len(log))
        features = np.hstack([log.shapes, log.vectors], dtype=np.float32)
        tried, hubs = ~np.isnan(log.scores), np.array(log.hubs, object)
        rows = (
            (
                self.tenant,
                ids[row],
                texts[row] if self.keep_text else None,
                json.dumps(hubs[tried[row]].tolist()),
                features[row].tobytes(),
                log.outcomes[row, tried[row]].tobytes(),
            )
            for row in range(len(log))
        )
        signature = json.dumps(embedder.signature)
        with self._writing() as db:
            db.execute("INSERT OR IGNORE INTO embedding VALUES (1, ?)", [signature])
            self._check(db, embedder)
            db.executemany("INSERT OR REPLACE INTO queries VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
            db.execute(
                "DELETE FROM queries WHERE tenant = ?1 AND age <= "
                "(SELECT age FROM queries WHERE tenant = ?1 ORDER BY age DESC LIMIT 1 OFFSET ?2)",
                [self.tenant, self.max_queries],
            )

    def read(self, hubs: Sequence[Hub], embedder: Embedder) -> Log:
        """The rows in which any of `hubs` was tried, oldest first."""
        rows = []
        if self.path.exists():
            with database(self.path, _SCHEMA) as db:
                self._check(db, embedder)
            rows = self._select("hubs, features, outcomes")
        alike: dict[str, list[int]] = {}
        for row, (tried, _, _) in enumerate(rows):
            alike.setdefault(tried, []).append(row)
        outcomes, columns = no_outcomes(len(rows), len(hubs)), {h: i for i, h in enumerate(hubs)}
        for tried, group in alike.items():
            block = _floats([rows[row][2] for row in group]).reshape(len(group), -1, FIELDS)
            for place, hub in enumerate(json.loads(tried)):
                if (column := columns.get(Hub(*hub))) is not None:
                    outcomes[group, column] = block[:, place]
        features = _floats([row[1] for row in rows]) if rows else np.empty((0, SHAPE_SIZE), "f")
        return Log(hubs, features[:, SHAPE_SIZE:], features[:, :SHAPE_SIZE], outcomes).over(hubs)

    def texts(self) -> list[str]:
        """The queries that were added with `keep_text`."""
        return [text for (text,) in self._select("text") if text is not None]

    def delete(self) -> None:
        """Erase this tenant's rows from the file. The shared history erases every tenant's."""
        with self._writing() as db:
            db.execute("DELETE FROM queries WHERE ?1 IN (tenant, ?2)", [self.tenant, SHARED])

    @contextmanager
    def copied_to(self, path: Path) -> Iterator[None]:
        """Make a copy, which replaces `path` only if the block ends normally."""
        if path.exists() and self.path.exists() and path.samefile(self.path):
            yield
            return
        with atomic_path(path) as temporary:
            with database(self.path, _SCHEMA) as db, closing(sqlite3.connect(temporary)) as target:
                db.backup(target)
            yield

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with database(self.path, _SCHEMA) as db:
            db.execute("PRAGMA secure_delete = ON")  # or deleted rows would linger in free pages
            db.execute("BEGIN IMMEDIATE")
            yield db

    def _select(self, columns: str) -> list[tuple]:
        query = f"SELECT {columns} FROM queries WHERE tenant IN (?, ?) ORDER BY age"
        with database(self.path, _SCHEMA) as db:
            return db.execute(query, [SHARED, self.tenant]).fetchall()

    def _check(self, db: sqlite3.Connection, embedder: Embedder) -> None:
        for (signature,) in db.execute("SELECT signature FROM embedding").fetchall():
            embedder.check(json.loads(signature), f"The history in {self.path}")


def _floats(blobs: list[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(blobs), np.float32).reshape(len(blobs), -1)
