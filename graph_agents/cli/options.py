"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from graph_agents.errors import InputError
from graph_agents.parallel.workers import Workers

GRAPH_HELP = (
    "A triples file, a folder with a nodes and an edges file, or a Neo4j URI. Credentials come "
    "from NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE."
)

Graph = Annotated[str, typer.Option(help=GRAPH_HELP)]
Key = Annotated[str | None, typer.Option(help="The Neo4j property that identifies a node.")]
Llm = Annotated[
    str | None,
    typer.Option(help="An init_chat_model string, or local:<Hugging Face id or folder>."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Scorer = Annotated[Path | None, typer.Option(help="A folder that `train retriever` wrote.")]
Hide = Annotated[
    list[str] | None, typer.Option(help="A label, relationship type or property never to read.")
]
Where = Annotated[list[str] | None, typer.Option(help="PROPERTY=VALUE: read only such nodes.")]


def _workers(count: int) -> int:
    """Checked before the work starts."""
    return Workers(count).count


Ray = Annotated[
    int, typer.Option(help="Share the work among this many Ray workers.", callback=_workers)
]


def _html_file(path: Path | None) -> Path | None:
    """Checked before the work starts, and so that a slip cannot overwrite a data file."""
    if path and (path.suffix.lower() not in (".html", ".htm") or path.is_dir()):
        raise InputError(f"--html takes the name of an .html file to write, not {path}.")
    return path


Html = Annotated[
    Path | None, typer.Option(help="Also draw the result, in this .html file.", callback=_html_file)
]


def filters(pairs: list[str] | None) -> list[dict[str, str]]:
    """A filter for each --where."""
    if any("=" not in pair for pair in pairs or []):
        raise InputError("Write a filter as --where PROPERTY=VALUE.")
    return [dict([pair.split("=", 1)]) for pair in pairs or []]
