"""A router's pool, history and what it has learned from them, kept in step with one another."""

import hashlib
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.routing.learned import Learned, has_outgrown, learn
from graph_agents.routing.memory.history import History
from graph_agents.routing.memory.log import Hub, Log, describe, no_outcomes
from graph_agents.routing.policy.garnet import new_garnet
from graph_agents.routing.policy.training import Training
from graph_agents.routing.pool import Pool
from graph_agents.vectors.embedding import Embedder


class Snapshot(NamedTuple):
    pool: Pool
    learned: Learned | None


class Knowledge:
    """Changes take a lock and swap in a new `now`, so deciding needs no lock."""

    def __init__(
        self, now: Snapshot, history: History, embedder: Embedder, transductive: bool
    ) -> None:
        self.now, self.history, self.embedder = now, history, embedder
        self.transductive = transductive
        self.folder: PathLike | None = None  # where it was loaded from
        self._counts: Counter[Hub] = Counter()
        self._lock = threading.RLock()

    def open(self) -> "Knowledge":
        """Take in what the history already holds, refitting only if it has grown enough."""
        self._absorb(self.history.read(self.now.pool.hubs, self.embedder))
        return self

    def refit(self, pool: Pool | None = None, training: Training | None = None) -> None:
        """Fit the estimates to the history. The policy is kept, unless `training` is given."""
        with self._lock:
            pool, learned = pool or self.now.pool, self.now.learned
            log = self.history.read(pool.hubs, self.embedder)
            policy = training or (learned.policy if learned else new_garnet())
            self.now = Snapshot(pool, learn(pool, log, self.embedder, self.transductive, policy))
            self._counts = Counter(log.counts())

    def change_pool(self, change: Callable[[Pool], Pool]) -> None:
        with self._lock:
            self.refit(change(self.now.pool))

    def for_tenant(self, name: str) -> "Knowledge":
        if self.history.tenant:
            raise InputError(
                "Make a tenant's router from the shared one, not from another tenant's."
            )
        pool, learned = self.now
        now = Snapshot(pool, learned and replace(learned, past=None))
        return Knowledge(now, self.history.of(name), self.embedder, self.transductive).open()

    def record(self, ids: Sequence[str], texts: Sequence[str], log: Log) -> None:
        """Keep a log. A row with the id and text of an earlier one replaces it."""
        keys = (
            f"{id_}\0{text}".encode(errors="replace") for id_, text in zip(ids, texts, strict=True)
        )
        self.history.add(
            [hashlib.sha256(k).hexdigest()[:32] for k in keys], texts, log, self.embedder
        )

    def observe(self, query: str, outcomes: Mapping[Hub, np.ndarray]) -> None:
        """Keep one query's outcomes, which count from the next decision on."""
        log = self.log_of([query], [outcomes])
        with self._lock:
            self.record([uuid.uuid4().hex], [query], log)
            self._absorb(log.over(self.now.pool.hubs))

    def log_of(self, texts: Sequence[str], outcomes: Sequence[Mapping[Hub, np.ndarray]]) -> Log:
        hubs = sorted({hub for row in outcomes for hub in row})
        table = no_outcomes(len(texts), len(hubs))
        for row, cells in enumerate(outcomes):
            table[row, [hubs.index(hub) for hub in cells]] = list(cells.values())
        return Log(hubs, *describe(texts, self.embedder), table)

    def _absorb(self, log: Log) -> None:
        pool, learned = self.now
        self._counts.update(log.counts())
        if has_outgrown(learned, self._counts):
            self.refit()
        elif learned and self.transductive:
            self.now = Snapshot(pool, learned.recalling(log))
