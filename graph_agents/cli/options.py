"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

GRAPH_HELP = (
    "A triples file or a Neo4j URI. Credentials come from NEO4J_USERNAME, NEO4J_PASSWORD and "
    "NEO4J_DATABASE."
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
