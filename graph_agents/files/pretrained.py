"""Loading a Hugging Face model quietly, and from the disk when it is already there."""

from collections.abc import Callable
from typing import TypeVar

from graph_agents.errors import ModelError

Loaded = TypeVar("Loaded")


def load_pretrained(name: str, load: Callable[..., Loaded], **options: object) -> Loaded:
    """Call `load(name, **options)`. Only a model that is not on the disk causes a request."""
    from transformers.utils import logging

    shows_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        return load(name, local_files_only=True, **options)
    except (OSError, ValueError):
        pass
    finally:
        if shows_bars:
            logging.enable_progress_bar()
    try:
        return load(name, **options)
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load or download the model {name}: {reason}") from error
