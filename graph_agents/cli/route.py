"""`graph-agents route`."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graph_agents.cli import options
from graph_agents.errors import InputError
from graph_agents.reports.printable import printable

if TYPE_CHECKING:
    from graph_agents.routing.router import Router


def route(
    router: Annotated[Path, typer.Option(help="A folder that `train router` wrote.")],
    query: Annotated[str | None, typer.Argument(help="One query.")] = None,
    queries: Annotated[Path | None, typer.Option(help="A file with `id` and `query`.")] = None,
    cost_weight: Annotated[
        str | None, typer.Option(help="One or more weights, such as 0.01,0.1. Higher is cheaper.")
    ] = None,
    quality: Annotated[
        float | None,
        typer.Option(help="The share of the best model's quality to keep, such as 0.98."),
    ] = None,
    replay: Annotated[
        Path | None,
        typer.Option(help="Recorded `id`, `model` and `reply`, in place of live calls."),
    ] = None,
    llm: Annotated[
        list[str] | None,
        typer.Option(help="NAME=MODEL, once for each backbone to call. Without it none is called."),
    ] = None,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Choose the models for a query, and with --llm call them."""
    if (query is None) == (queries is None):
        raise InputError('Give either a "query" or --queries FILE.')
    if llm and replay:
        raise InputError("--replay stands in for live calls: give it or --llm, not both.")
    weights = _weights(cost_weight)

    from graph_agents.routing.backbone import Backbone
    from graph_agents.routing.records import read_queries
    from graph_agents.routing.request import check_query

    texts = read_queries(queries) if queries else {"1": check_query(query)}
    backbones = [Backbone(*named) for named in named_models(llm)] or None

    from graph_agents.routing.replaying import replay_routes
    from graph_agents.routing.router import Router

    loaded = Router.load(router, backbones)
    dials = ({"cost_weight": weight, "quality": quality} for weight in weights)
    weights = [loaded.weight({"configurable": d}, one_call=not (llm or replay)) for d in dials]
    if not loaded.trained:
        typer.echo("This router is untrained, so it keeps to its default backbone.", err=True)
    lines = _run(loaded, texts, weights) if llm else replay_routes(loaded, texts, weights, replay)
    runs = []
    for line in lines:
        sys.stdout.write(f"{json.dumps(line) if as_json else _as_text(line)}\n")
        if html:
            runs.append({"query": texts[line["id"]], **line})
    if html:
        from graph_agents.reports.workflow import draw_workflow

        draw_workflow(runs).save(html)


def _weights(text: str | None) -> list[Any]:
    try:
        return [None] if text is None else [float(weight) for weight in text.split(",")]
    except ValueError:
        raise InputError(f"--cost-weight takes numbers such as 0.01,0.1, not {text!r}.") from None


def named_models(pairs: list[str] | None) -> list[list[str]]:
    if any("=" not in pair for pair in pairs or []):
        raise InputError("--llm takes NAME=MODEL, such as small=openai:gpt-4o-mini.")
    return [pair.split("=", 1) for pair in pairs or []]


def _run(
    router: "Router", texts: Mapping[str, str], weights: Sequence[float]
) -> Iterator[dict[str, Any]]:
    for id_, text in texts.items():
        for weight in weights:
            run = router.invoke(text, {"configurable": {"cost_weight": weight}})
            yield {"id": id_, "cost_weight": weight, **run}


def _as_text(line: dict[str, Any]) -> str:
    steps = " -> ".join(f"{step['model']} ({step['role']})" for step in line["steps"])
    text = "{id} at weight {cost_weight:.3g}: {0}; answer from {answer_from}".format(steps, **line)
    return printable(f"{text}\n{line['answer']}" if "answer" in line else text, keep="\n\t")
