"""Progress bars for long work, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar by a number of steps.

    The bar appears after two seconds, and only in a terminal or a notebook.
    """
    with tqdm(desc=description, total=total, delay=2, leave=False, disable=None) as bar:
        yield bar.update
