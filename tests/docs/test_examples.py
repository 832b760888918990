"""The Python in the manual runs as it stands, top to bottom of each page."""

import re
from pathlib import Path

import pytest

from tests.support.models import ScriptedModel

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(
    r"(?P<neo4j><!-- needs: neo4j -->\s*)?^```python\n(?P<code>.*?)^```", re.M | re.S
)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_a_pages_python_runs(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, scope = page.read_text(), {"__name__": "__main__", "model": ScriptedModel()}
    for block in BLOCK.finditer(text):
        code = block["code"]
        if block["neo4j"]:
            database = request.getfixturevalue("neo4j")
            for name, value in database.env.items():
                monkeypatch.setenv(name, value)
            code = re.sub(r"neo4j://localhost(:\d+)?", database.uri, code)
        else:
            live = re.sub(r"#.*", "", code)
            assert not re.search("(neo4j|bolt).{0,4}://", live), (
                "put <!-- needs: neo4j --> above this block"
            )
        above = "\n" * text.count("\n", 0, block.start("code"))  # so a traceback shows the line
        exec(compile(above + code, str(page), "exec"), scope)
