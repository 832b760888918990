"""`Workers`: one function over many batches, here or on Ray."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import chain, islice
from typing import Any, ClassVar, Protocol, TypeVar

from graph_agents.errors import InputError

Batch = TypeVar("Batch")
Result = TypeVar("Result")


class Shared(Protocol):
    """State of which all workers must see one copy, such as a budget."""

    shared_methods: ClassVar[tuple[str, ...]]  # all that a worker needs and that touch the state


@dataclass(frozen=True)
class Workers:
    """`count` Ray workers. With none, the work is done in this process."""

    count: int = 0

    def __post_init__(self) -> None:
        if type(self.count) is not int or self.count < 0:
            raise InputError(f"ray is a number of workers, 0 or more, not {self.count!r}.")
        if self.count and not (find_spec("ray") and find_spec("pyarrow")):
            raise InputError("Ray is not installed: pip install 'graph-agents[ray]'.")

    def map(
        self,
        function: Callable[[Batch], Result],
        batches: Iterable[Batch],
        shared: Sequence[Shared] = (),
    ) -> Generator[Result, None, None]:
        """Each batch's result, once and in order. A lone batch is not worth sending anywhere.

        Args:
            shared: Objects within `function` that are not to be copied. They are up to date when
                the iterator ends or is closed.
        """
        batches = iter(batches)
        first = list(islice(batches, 2 if self.count else 0))
        if len(first) < 2:
            yield from map(function, chain(first, batches))
            return

        from graph_agents.parallel.cluster import connect
        from graph_agents.parallel.ray_data import map_on_ray

        connect(self.count)
        yield from map_on_ray(function, chain(first, batches), self.count, shared)


def batched(items: Any, size: int) -> list[Any]:
    """Slices of a list or an array."""
    return [items[start : start + size] for start in range(0, len(items), size)]
