"""`graph-agents load`."""

from pathlib import Path
from typing import Annotated

import typer


def load(
    file: Annotated[
        Path,
        typer.Argument(
            help="A triples file, a folder of nodes and edges, or with --nodes an edges file."
        ),
    ],
    into: Annotated[str, typer.Option(help="A Neo4j URI. Credentials are as for `ask`.")],
    nodes: Annotated[
        Path | None, typer.Option(help="A file of nodes and their properties.")
    ] = None,
) -> None:
    """Write a file's graph to Neo4j. Running it again adds nothing twice."""
    from graph_agents.stores.neo4j_loading import load_graph
    from graph_agents.stores.opening import open_graph

    graph = open_graph(nodes=nodes, edges=file) if nodes else open_graph(file)
    node_count, edge_count = load_graph(graph, into)
    typer.echo(f"Loaded {node_count:,} nodes and {edge_count:,} edges.")
