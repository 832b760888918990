"""Loading a Hugging Face model quietly, and from the disk when it is already there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from graph_agents.errors import ModelError

Loaded = TypeVar("Loaded")


def load_pretrained(name: str, load: Callable[[str], Loaded]) -> Loaded:
    """Call `load` with a model's id or folder. Only one that is not on the disk is requested."""
    try:
        if Path(name).expanduser().is_dir():
            with _no_loading_bars():
                return load(str(Path(name).expanduser()))
        # By its folder, because the hub's client makes a request even with `local_files_only`.
        if folder := _downloaded(name):
            with _no_loading_bars(), suppress(OSError, ValueError):  # a download that broke off
                return load(folder)
        return load(name)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load or download the model {name}: {reason}") from error


def _downloaded(name: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    # Missing weights raise an error, but a missing tokenizer can load as an empty one.
    tokenizer = try_to_load_from_cache(name, "tokenizer.json")
    return str(Path(tokenizer).parent) if isinstance(tokenizer, str) else None


@contextmanager
def _no_loading_bars() -> Iterator[None]:
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
