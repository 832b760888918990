"""`graph-agents eval retriever`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from graph_agents.cli import options


def eval_retriever(
    graph: options.Graph,
    questions: Annotated[Path, typer.Option(help="A file with `question` and `answers` columns.")],
    scorer: options.Scorer = None,
    baselines: Annotated[
        bool, typer.Option(help="Run the baselines; they embed every triple.")
    ] = True,
    hops: Annotated[int, typer.Option(min=1, max=4, help="How deep the baselines go.")] = 2,
    hide: options.Hide = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Score the retriever on your own questions, beside the baselines."""
    from graph_agents.stores.opening import open_graph

    store = open_graph(graph, key=key, hide=hide or ())  # before torch, so that it fails fast

    import rich.table

    from graph_agents.evaluation import retriever as evaluation
    from graph_agents.retrieval.question_files import read_pairs
    from graph_agents.retrieval.retriever import GraphRetriever

    pairs = read_pairs(questions)
    retriever = GraphRetriever.from_graph(store, scorer=scorer)
    methods = (
        evaluation.methods(retriever, hops) if baselines else evaluation.our_methods(retriever)
    )
    table = rich.table.Table("Method", "Hits@1", "Answer in context", "F1", "Median ms")
    for row in (evaluation.score(method, pairs) for method in methods):
        if as_json:
            typer.echo(json.dumps(asdict(row)))
        shares = (row.hits_at_1, row.in_context, row.f1)
        table.add_row(
            row.method, *("" if s is None else f"{s:.1%}" for s in shares), f"{row.median_ms:.1f}"
        )
    store.close()
    if not as_json:
        rich.print(table)
