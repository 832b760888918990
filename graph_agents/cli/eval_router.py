"""`graph-agents eval router`."""

import json
from typing import Annotated, Any

import typer

from graph_agents.cli import options
from graph_agents.cli.train_router import Models, Outcomes, Queries, Seed
from graph_agents.reports.printable import printable


def eval_router(
    queries: Queries,
    outcomes: Outcomes,
    models: Models,
    quality: Annotated[
        float, typer.Option(min=0.01, max=1, help="The share of the best model's score to keep.")
    ] = 0.98,
    seed: Seed = 0,
    as_json: options.Json = False,
    html: options.Html = None,
) -> None:
    """Train on part of a log and score on the rest, beside the baselines."""
    from graph_agents.evaluation.router import Experiment, report
    from graph_agents.routing.policy.training import Training
    from graph_agents.vectors.embedding import Embedder

    trial = Experiment.read(queries, outcomes, models, Embedder())
    result = report(trial, [trial.train(Training(seed))], trial.baselines(), quality)
    if as_json:
        typer.echo(json.dumps(result))
    else:
        _print(result)
    if html:
        from graph_agents.reports.curve import draw_curve

        draw_curve(result).save(html)


def _print(result: dict[str, Any]) -> None:
    import rich.table

    methods, quality, dial = result["methods"], result["quality"], result["dial"]
    curved = [method for method in methods if method["name"] != "best single model"]
    curve = rich.table.Table("Weight", *(method["name"] for method in curved), box=None)
    curve.title = "Score, and cost as a share of the best single model's"
    for points in list(zip(*(method["curve"] for method in curved), strict=True))[::2]:
        cells = (f"{point['score']:.3f} {point['cost']:4.0%}" for point in points)
        curve.add_row(f"{points[0]['cost_weight']:.3f}", *cells)

    summary = rich.table.Table(
        "Method", "Score at lowest weight", f"Cost to keep {quality:.0%}", "Router minus this"
    )
    for method in methods:
        gap = "{value:+.0%} ({low:+.0%} to {high:+.0%})".format(
            **method["router_minus_this"]["cost_to_keep"]
        )
        peak, cost = method["peak"]["value"], method["cost_to_keep"]["value"]
        summary.add_row(
            method["name"], f"{peak:.3f}", f"{cost:.0%}", gap * (method is not methods[0])
        )
    rich.print(curve, summary)
    typer.echo(
        f"On {result['test_queries']:,} test queries, --quality {quality:g} chose the weight "
        f"{dial['cost_weight']:.3g} and kept {dial['kept']:.1%} at {dial['cost']:.0%} of the cost."
    )
    typer.echo(printable(result["verdict"]))
