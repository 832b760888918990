"""The public data sets, which are kept outside the repository."""

import os
from pathlib import Path

import pytest

from benchmarks.data import DATA


def need(available, reason):
    """Skip a test whose resource is missing. Under `.ci/run` nothing may be missing."""
    if not available:
        if os.environ.get("GRAPH_AGENTS_NO_SKIPS"):
            pytest.fail(reason)
        pytest.skip(reason)


def data_path(relative) -> Path:
    need((DATA / relative).exists(), f"{DATA / relative} is missing: set GRAPH_AGENTS_DATA")
    return DATA / relative
