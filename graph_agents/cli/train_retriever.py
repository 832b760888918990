"""`graph-agents train retriever`."""

from pathlib import Path
from typing import Annotated

import typer

from graph_agents.cli import options


def train_retriever(
    graph: options.Graph,
    out: Annotated[Path, typer.Option(help="The folder to save the scorer in.")],
    questions: Annotated[
        Path | None, typer.Option(help="A file with `question` and `answers` columns.")
    ] = None,
    llm: options.Llm = None,
    max_calls: Annotated[int, typer.Option(min=1, help="The most calls to make to --llm.")] = 100,
    hide: options.Hide = None,
    key: options.Key = None,
) -> None:
    """Save a scorer for a graph: self-taught, then tuned on an LLM's wording and your questions."""
    from graph_agents.stores.opening import open_graph

    store = open_graph(graph, key=key, hide=hide or ())  # before torch, so that it fails fast

    from graph_agents.llm.usage import Budget
    from graph_agents.retrieval.question_files import read_pairs
    from graph_agents.retrieval.retriever import GraphRetriever

    pairs = read_pairs(questions) if questions else None
    out.mkdir(parents=True, exist_ok=True)  # not after the training
    retriever = GraphRetriever.from_graph(store)
    if llm:
        usage = retriever.teach(llm, chains=max_calls, budget=Budget(calls=max_calls))
        typer.echo(f"Wording questions took {usage}.", err=True)
    if pairs:
        typer.echo(retriever.fit(pairs), err=True)
    retriever.save(out)
    store.close()
    typer.echo(f"Saved the scorer in {out}.")
