"""Batches as Ray Data tasks. Ray places them, and runs one again if its worker dies."""

import pickle
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from itertools import islice
from typing import Any

import ray
import ray.data
from ray.exceptions import RayActorError, WorkerCrashedError
from ray.util.annotations import RayDeprecationWarning
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from graph_agents.errors import GraphAgentsError
from graph_agents.parallel.shipping import Recipe, pack
from graph_agents.parallel.workers import Shared

RETRIES = 3  # Ray's default is to try for ever, even a batch that kills every worker
_BATCHES_HELD = 32  # for each worker; a large job's batches do not all fit in memory

Row = dict[str, bytes]


def map_on_ray(
    function: Callable[[Any], Any], batches: Iterator[Any], workers: int, shared: Sequence[Shared]
) -> Iterator[Any]:
    """`Workers.map`. Tasks, unlike actors, find the imports and models of the job before."""
    try:
        with _sharing(shared) as stand_ins:
            job = ray.put(pack(function, stand_ins))
            while rows := [{"data": pack(b)} for b in islice(batches, workers * _BATCHES_HELD)]:
                results = _mapped(partial(_run_batch, job), rows, workers)
                for row in results.iter_rows():
                    yield _unwrapped(pickle.loads(row["data"]))
    except (WorkerCrashedError, RayActorError) as error:
        raise GraphAgentsError(
            f"Ray lost a process and could not recover ({type(error).__name__}): check the "
            "workers' memory, and run again to resume."
        ) from error


def _mapped(function: Callable[[Row], Row], rows: list[Row], workers: int) -> ray.data.Dataset:
    """A task for each row. The settings are this dataset's own, and leave the user's alone."""
    dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    with warnings.catch_warnings(action="ignore", category=RayDeprecationWarning):
        pool = ray.data.TaskPoolStrategy(size=workers)
        return dataset.map(function, compute=pool, max_retries=RETRIES)


def _run_batch(job: Any, row: Row) -> Row:
    return {"data": pack(_outcome(lambda: _function(job)(pickle.loads(row["data"]))))}


@lru_cache(maxsize=1)
def _function(job: Any) -> Callable[[Any], Any]:
    """A worker unpacks a job, and so opens its connections, once."""
    return pickle.loads(ray.get(job))


def _outcome(work: Callable[[], Any]) -> Any:
    """Our errors travel as values. Raised, Ray would log them and wrap them in a traceback."""
    try:
        return work()
    except GraphAgentsError as error:
        return error


def _unwrapped(outcome: Any) -> Any:
    if isinstance(outcome, GraphAgentsError):
        raise outcome
    return outcome


class _Keeper:
    """Holds the shared objects while their jobs run, and serves one call at a time."""

    def __init__(self) -> None:
        self._kept: dict[str, Any] = {}

    def keep(self, key: str, packed: bytes) -> None:
        self._kept[key] = pickle.loads(packed)

    def call(self, key: str, method: str, *arguments: Any) -> Any:
        if key not in self._kept:
            return GraphAgentsError("The job has ended.")  # so a straggler can spend nothing
        return _outcome(lambda: getattr(self._kept[key], method)(*arguments))

    def release(self, key: str) -> bytes:
        return pack(self._kept.pop(key))


@cache
def _keeper(session: str) -> Any:
    """It runs beside this process, so that it sees the same cache folder."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    return ray.remote(_Keeper).options(num_cpus=0, scheduling_strategy=here).remote()


@contextmanager
def _sharing(shared: Sequence[Shared]) -> Iterator[dict[int, Recipe]]:
    """Move the objects' state to the keeper and back. Yields their stand-ins, by `id`."""
    if not shared:
        yield {}
        return
    keeper = _keeper(ray.get_runtime_context().get_worker_id())
    things = {uuid.uuid4().hex: thing for thing in shared}
    ray.get([keeper.keep.remote(key, pack(thing)) for key, thing in things.items()])
    try:
        yield {id(thing): (_stand_in, (type(thing), keeper, key)) for key, thing in things.items()}
    finally:
        for key, thing in things.items():
            vars(thing).update(vars(pickle.loads(ray.get(keeper.release.remote(key)))))


def _stand_in(kind: type[Shared], keeper: Any, key: str) -> Shared:
    def call(method: str, *arguments: Any) -> Any:
        return _unwrapped(ray.get(keeper.call.remote(key, method, *arguments)))

    stateless = object.__new__(kind)
    vars(stateless).update({method: partial(call, method) for method in kind.shared_methods})
    return stateless
