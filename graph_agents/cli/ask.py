"""`graph-agents ask`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from graph_agents.cli import options
from graph_agents.errors import InputError
from graph_agents.parallel.workers import batched


def ask(
    graph: options.Graph,
    question: Annotated[str | None, typer.Argument(help="A question in plain words.")] = None,
    questions: Annotated[Path | None, typer.Option(help="A file with a `question` column.")] = None,
    scorer: options.Scorer = None,
    llm: options.Llm = None,
    entity: Annotated[
        list[str] | None, typer.Option(help="A node's key or name, in place of linking.")
    ] = None,
    where: options.Where = None,
    hide: options.Hide = None,
    key: options.Key = None,
    k: Annotated[int, typer.Option("--k", "-k", help="The most answers to list.")] = 50,
    as_json: options.Json = False,
    html: options.Html = None,
    ray: options.Ray = 0,
) -> None:
    """Answer questions from a graph, each with its evidence paths."""
    if (question is None) == (questions is None):
        raise InputError("Give either a question or --questions FILE.")
    filters = options.filters(where)
    from graph_agents.stores.opening import open_graph

    store = open_graph(graph, key=key, hide=hide or ())  # before torch, so that it fails fast

    from graph_agents.llm.calls import Caller
    from graph_agents.reports.terminal import print_result
    from graph_agents.retrieval.options import narrowed
    from graph_agents.retrieval.question_files import read_questions
    from graph_agents.retrieval.reader import read
    from graph_agents.retrieval.retriever import GraphRetriever
    from graph_agents.retrieval.search import BATCH

    texts = read_questions(questions) if questions else [question or ""]
    reader = Caller(llm) if llm else None
    retriever = GraphRetriever.from_graph(store, scorer=scorer, k=k, where=narrowed(*filters))
    rows = []
    for batch in [texts] if ray else batched(texts, BATCH):  # each call sends workers the graph
        with redirect_stdout(sys.stderr):  # where Ray would announce a lost worker
            results = retriever.search_many(batch, entities=entity or (), ray=ray)
        for result in results:
            row = result.to_dict()
            if reader:
                row["reply"] = read(reader, row).text
            if html:
                rows.append(row)
            if as_json:
                typer.echo(json.dumps(row))
            else:
                print_result(result, row.get("reply"))
    store.close()
    if html:
        from graph_agents.reports.evidence import draw_evidence

        draw_evidence(rows).save(html)
