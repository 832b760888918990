import subprocess
import sys

import pytest

HEAVY = {"torch", "transformers", "langchain_core", "polars", "matplotlib", "mcp", "neo4j"}
HELP = """
from graph_agents.cli.main import app
for command in "", "ask", "label", "route", "load", "mcp", "train router", "eval retriever":
    app([*command.split(), "--help"], standalone_mode=False)
"""


@pytest.mark.parametrize("code", ["import graph_agents", HELP], ids=["import", "help"])
def test_starting_loads_nothing_heavy(code):
    listing = f"{code}\nimport sys; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", listing], capture_output=True, check=True)
    loaded = set(done.stderr.decode().split())
    assert "graph_agents" in loaded
    assert not HEAVY & loaded
