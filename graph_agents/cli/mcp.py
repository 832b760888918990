"""`graph-agents mcp`: each part whose options are given becomes a tool."""

import asyncio
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graph_agents.cli import labeler_options as given
from graph_agents.cli import options
from graph_agents.cli.route import named_models
from graph_agents.errors import InputError

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


def mcp(
    graph: Annotated[
        str | None, typer.Option(help=f"Serves the retriever. {options.GRAPH_HELP}")
    ] = None,
    scorer: options.Scorer = None,
    where: options.Where = None,
    hide: options.Hide = None,
    key: options.Key = None,
    nodes: Annotated[
        Path | None, typer.Option(help="Serves the labeler: a table of id, text and label.")
    ] = None,
    edges: given.Edges = None,
    label: Annotated[
        str | None,
        typer.Option(help="What holds known labels. Without --nodes, serves the labeler on GRAPH."),
    ] = None,
    text: given.Text = None,
    router: Annotated[
        Path | None, typer.Option(help="Serves the router: a folder that `train router` wrote.")
    ] = None,
    llm: Annotated[
        list[str] | None,
        typer.Option(help="NAME=MODEL, for each backbone. Without it the router only chooses."),
    ] = None,
    budget: Annotated[
        int, typer.Option(min=1, help="The most LLM calls to make while the server runs.")
    ] = 500,
) -> None:
    """Serve the retriever, the labeler and the router as read-only MCP tools, over stdio."""
    has_tables = bool(nodes or edges)
    if not (graph or has_tables or router):
        raise InputError("Nothing to serve: give --graph, --nodes with --edges, or --router.")
    for dependants, needed, message in (
        (scorer or where, graph, "--scorer and --where need --graph."),
        (label or text, has_tables or (graph and label), "Give --nodes, or --graph with --label."),
        (llm, router, "--llm names the router's backbones, so it needs --router."),
    ):
        if dependants and not needed:
            raise InputError(message)
    if where and label and not has_tables:
        raise InputError("The labeler reads the whole graph, so it cannot keep to --where.")
    filters, backbones = options.filters(where), named_models(llm)

    import graph_agents
    from graph_agents.cli.mcp_server import serve
    from graph_agents.retrieval.options import narrowed

    with ExitStack() as stores:

        def opened(source: str | None = None, **more: Any) -> graph_agents.GraphStore:
            store = graph_agents.open_graph(source, hide=hide or (), **more)
            return stores.enter_context(closing(store))

        store = opened(graph, key=key) if graph else None
        to_label = opened(nodes=nodes, edges=edges) if has_tables else store
        tools = []
        if store:
            retriever = graph_agents.GraphRetriever.from_graph(
                store, scorer=scorer, where=narrowed(*filters)
            )
            tools.append(retriever.as_tool())
        if has_tables or label:
            tools.append(graph_agents.NodeLabeler(to_label, label=label, text=text or ()).as_tool())
        if router:
            tools.append(_router_tool(router, backbones, budget))
        asyncio.run(serve(tools))


def _router_tool(folder: Path, models: list[list[str]], calls: int) -> "BaseTool":
    from langchain_core.tools import StructuredTool

    from graph_agents import Backbone, Budget, Decision, Router

    backbones = [Backbone(*named) for named in models] or None
    router = Router.load(folder, backbones, budget=Budget(calls=calls))
    if backbones:
        return router.as_tool()

    def choose_model(query: str) -> tuple[str, Decision]:
        decision = router.decide(query)
        return f"{decision['model']}. {decision['reason']}", decision

    return StructuredTool.from_function(
        choose_model,
        description="Says which model is worth its cost for a query, and calls none. "
        f"It is one of: {', '.join(router.pool.backbones)}.",
        response_format="content_and_artifact",
    )
