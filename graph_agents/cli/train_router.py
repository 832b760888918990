"""`graph-agents train router`."""

from pathlib import Path
from typing import Annotated

import typer

Queries = Annotated[Path, typer.Option(help="A file with `id` and `query` columns.")]
Outcomes = Annotated[
    Path,
    typer.Option(
        help="A file with `id`, `model` and `score`, and if known `input_tokens`, "
        "`output_tokens`, `cost_usd` and `reply`."
    ),
]
Models = Annotated[
    Path,
    typer.Option(
        help="A file with `name`, and if known `description`, `input_price_per_mtok` and "
        "`output_price_per_mtok`."
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="The seed of all that is random.")]


def train_router(
    queries: Queries,
    outcomes: Outcomes,
    models: Models,
    out: Annotated[Path, typer.Option(help="The folder to save to. A router there is replaced.")],
    seed: Seed = 0,
) -> None:
    """Train a router on a log of how models did."""
    from graph_agents.routing.records import read_backbones

    backbones = read_backbones(models)  # before torch, so that it fails fast

    from graph_agents.routing.router import Router

    router = Router(backbones).fit(queries, outcomes, seed=seed)
    router.save(out)
    typer.echo(
        f"Saved a router with {len(router.history):,} queries of history to {out}.", err=True
    )
