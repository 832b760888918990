"""`graph-agents eval labeler`: the labeler beside the baselines, on your own labels."""

import json
from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from graph_agents.cli import labeler_options as given
from graph_agents.cli.options import Json, Key, Llm


def eval_labeler(
    nodes: given.Nodes = None,
    edges: given.Edges = None,
    graph: given.Graph = None,
    label: given.Label = None,
    text: given.Text = None,
    classes: given.ClassFile = None,
    node_label: given.NodeLabel = None,
    key: Key = None,
    llm: Llm = None,
    planner: given.Planner = "evidence",
    budget: given.Budget = None,
    held_out: Annotated[float, typer.Option(help="The share of the labels to hide.")] = 0.2,
    seed: Annotated[int, typer.Option(help="Chooses which labels are hidden.", min=0)] = 0,
    as_json: Json = False,
) -> None:
    """Hide some known labels, and score the labeler on them beside a GCN, GraphSAGE and TF-IDF."""
    from rich.console import Console
    from rich.table import Table

    from graph_agents.evaluation.labeler import evaluate_labeler
    from graph_agents.labeling.text_graph import read_graph

    with closing(given.open_store(graph, nodes, edges, key, node_label)) as store:
        read = read_graph(store, label, text or (), given.read_classes(classes))
    options = {"llm": llm, "planner": planner, "budget": budget}
    scores = evaluate_labeler(read, held_out=held_out, seed=seed, **options)
    if as_json:
        typer.echo("\n".join(json.dumps(asdict(score)) for score in scores))
        return
    table = Table("Method", "Accuracy", "Macro F1", "Calibration error", "Seconds", box=None)
    for score in scores:
        shares = score.accuracy, score.macro_f1, score.calibration_error
        cells = ("" if share is None else f"{share:.1%}" for share in shares)
        table.add_row(score.method, *cells, f"{score.seconds:.1f}")
    Console().print(table)
