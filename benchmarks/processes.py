"""Time and peak memory of a whole process."""

import os
import subprocess
import sys
import time
from pathlib import Path

from graph_agents.vectors.encoder import DEFAULT_MODEL

COMMAND = str(Path(sys.executable).with_name("graph-agents"))
BARE_ENCODING = [
    *(sys.executable, "-c"),
    "import sentence_transformers as s; "
    f"s.SentenceTransformer({DEFAULT_MODEL!r}, local_files_only=True).encode('a')",
]


def measure(command: list, cache: str | Path) -> tuple[float, float]:
    """Seconds and gigabytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = subprocess.Popen(command, env=os.environ | {"GRAPH_AGENTS_CACHE": str(cache)}, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 2**20
