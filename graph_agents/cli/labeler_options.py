"""The options that `label` and `eval labeler` share, and opening what they name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graph_agents.cli.options import GRAPH_HELP

if TYPE_CHECKING:
    from graph_agents.stores.protocol import GraphStore

Nodes = Annotated[Path | None, typer.Option(help="A table of id, text and label.")]
Edges = Annotated[Path | None, typer.Option(help="A table of source, target and any relation.")]
Graph = Annotated[str | None, typer.Option(help=f"In place of the two tables. {GRAPH_HELP}")]
Label = Annotated[
    str | None, typer.Option(help="The column, property or relation that holds known labels.")
]
Text = Annotated[
    list[str] | None, typer.Option(help="A column or property that holds text. It may repeat.")
]
ClassFile = Annotated[
    Path | None,
    typer.Option("--classes", help="A table of class names, and perhaps their descriptions."),
]
NodeLabel = Annotated[
    list[str] | None, typer.Option(help="Read only nodes of this label or type. It may repeat.")
]
Planner = Annotated[str, typer.Option(help="evidence, or llm as in the ReaGAN paper.")]
Budget = Annotated[int | None, typer.Option(help="The most LLM calls to make.")]


def open_store(
    graph: str | None,
    nodes: Path | None,
    edges: Path | None,
    key: str | None,
    node_labels: list[str] | None,
) -> "GraphStore":
    from graph_agents.stores.opening import open_graph

    return open_graph(graph, nodes=nodes, edges=edges, key=key, labels=node_labels or None)


def read_classes(path: Path | None) -> dict[str, str]:
    from graph_agents.files.tables import read_table

    if path is None:
        return {}
    columns = {"name": ("label", "class", "category", "topic")}
    table = read_table(path, columns, {"description": ("text", "definition")})
    return dict(table.drop_nulls("name").fill_null("").select("name", "description").iter_rows())
