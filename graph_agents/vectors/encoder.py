"""The default embedding model, loaded once a process."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from graph_agents.files.pretrained import load_pretrained

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_CPU_BATCH_CHARACTERS = 8_000  # larger batches fall out of the processor's cache and run slower
_lock = threading.Lock()  # loading is slow, and the tokenizer cannot be shared between threads


@cache
def _model() -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer

    from graph_agents.hardware import has_fast_bfloat16

    model = load_pretrained(DEFAULT_MODEL, SentenceTransformer)
    return model.bfloat16() if has_fast_bfloat16(model.device) else model


def encode(texts: Sequence[str]) -> np.ndarray:
    """Embed texts, in bfloat16 where the hardware has it."""
    with _lock:
        model = _model()
        batch_size = 128
        if model.device.type == "cpu":
            batch_size = int(np.clip(_CPU_BATCH_CHARACTERS // (1 + max(map(len, texts))), 8, 128))
        return model.encode(list(texts), batch_size=batch_size, show_progress_bar=False)
