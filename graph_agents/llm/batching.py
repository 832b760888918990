"""Gathers the calls of many threads and tasks into batches for one local model."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from graph_agents.llm.engine import MAX_BATCH_TOKENS, Engine, Job

MAX_BATCH = 32
_GATHER_SECONDS = 0.01  # calls that start together arrive a moment apart
_MAX_PADDING = 1.5

_loading = threading.Lock()
_batchers: dict[str, "Batcher"] = {}


class Batcher:
    """One thread runs the model. Whatever arrives meanwhile joins the next batch."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._waiting: list[Job] = []
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="local-model")

    def submit(self, job: Job) -> None:
        with self._lock:
            self._waiting.append(job)
        self._worker.submit(self._run_batch)  # a turn for each job, so none is left waiting

    def _run_batch(self) -> None:
        seen = 0
        while seen < len(self._waiting) < MAX_BATCH:
            seen = len(self._waiting)
            time.sleep(_GATHER_SECONDS)
        jobs = [job for job in self._take() if job.done.set_running_or_notify_cancel()]
        try:
            if jobs:
                self.engine.run(jobs)
        except Exception as error:
            for job in jobs:
                if not job.done.done():
                    job.done.set_exception(error)

    def _take(self) -> list[Job]:
        """The oldest job, and the others that can share its pass."""
        batch: list[Job] = []
        with self._lock:
            for job in self._waiting:
                if not batch or self._fits([*batch, job]):
                    batch.append(job)
            self._waiting = [job for job in self._waiting if job not in batch]
        return batch

    def _fits(self, jobs: list[Job]) -> bool:
        lengths = [len(job.prompt) for job in jobs]
        longest = max(lengths) + max(job.max_tokens for job in jobs)
        return (
            len({(bool(job.choices), job.temperature) for job in jobs}) == 1
            and len(jobs) <= MAX_BATCH
            and len(jobs) * longest <= MAX_BATCH_TOKENS
            and longest <= self.engine.context
            and max(lengths) <= _MAX_PADDING * min(lengths) + 32
        )


def batcher_for(name: str) -> Batcher:
    """A model is loaded once a process, however many chat models name it."""
    with _loading:
        if name not in _batchers:
            _batchers[name] = Batcher(Engine(name))
        return _batchers[name]
