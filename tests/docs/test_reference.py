"""docs/api.md misses no public name, command or option, and no link in the manual is dead."""

import re
from pathlib import Path

import pytest
import typer

import graph_agents
from graph_agents.cli.main import app

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs" / "api.md").read_text()
FOLDERS = ("docs", "graphs", "tools", "integrations")
MANUAL = [*ROOT.glob("*.md"), *(page for f in FOLDERS for page in (ROOT / f).rglob("*.md"))]


def commands(group, above=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{above}{name} ")
        else:
            yield above + name, command


def test_every_public_name_is_listed():
    listed = set(re.findall(r"`(\w+)", REFERENCE))
    assert not set(graph_agents.__all__) - listed
    assert all(getattr(graph_agents, name) for name in graph_agents.__all__)


def test_every_command_has_a_row_with_just_its_options():
    for name, command in commands(typer.main.get_command(app)):
        row = re.search(rf"^\| `{name}[` ].*", REFERENCE, re.M)
        assert row, name
        options = {flag for each in command.params for flag in each.opts if flag.startswith("--")}
        assert set(re.findall(r"--[a-z-]+", row[0])) == options, name


@pytest.mark.parametrize("page", sorted(MANUAL), ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert not [target for target in targets if not (page.parent / target).exists()]
