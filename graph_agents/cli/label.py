"""`graph-agents label`: a label for every node that has none."""

import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from graph_agents.cli import labeler_options as given
from graph_agents.cli.options import Html, Key, Llm, Ray
from graph_agents.errors import InputError

logger = logging.getLogger(__name__)


def label(
    out: Annotated[Path, typer.Option(help="The CSV to write: id,label,confidence,decided_by.")],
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
    layers: Annotated[int, typer.Option(help="The most rounds between nodes.")] = 3,
    budget: given.Budget = None,
    precision: Annotated[
        float | None, typer.Option(help="Abstain so that this share of labels is right, as 0.95.")
    ] = None,
    suspects: Annotated[
        Path | None, typer.Option(help="A CSV to write of the known labels, most doubtful first.")
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Print the LLM calls it would take, and stop.")
    ] = False,
    write_back: Annotated[
        bool, typer.Option("--write-back", help="Also store <label>_predicted in Neo4j.")
    ] = False,
    html: Html = None,
    ray: Ray = 0,
) -> None:
    """Label the nodes whose label is empty."""
    for written in filter(None, (out, suspects)):
        inputs = [Path(path).resolve() for path in (nodes, edges, graph, classes) if path]
        if written.resolve() in inputs or written.is_dir():
            raise InputError(f"{written} is an input or a folder: name another file to write.")

    import polars as pl

    from graph_agents.files.export import write_csv
    from graph_agents.labeling.labeler import NodeLabeler
    from graph_agents.labeling.result import Suspect
    from graph_agents.llm.usage import Usage

    with closing(given.open_store(graph, nodes, edges, key, node_label)) as store:
        if write_back:
            store.check_writable()
        labeler = NodeLabeler(
            store,
            label=label,
            text=text or (),
            classes=given.read_classes(classes),
            llm=llm,
            planner=planner,
            layers=layers,
            budget=budget,
            precision=precision,
            ray=ray,
        )
        if estimate:
            typer.echo(f"At most {labeler.estimate()}")
            return
        result = labeler.run()
        table = result.to_frame()
        write_csv(out, table)
        logger.info("Labelled %d of %d nodes, in %s.", table["label"].count(), len(table), out)
        if result.expected_accuracy is not None:
            logger.info("Accuracy on known labels, hidden: %.1f%%.", 100 * result.expected_accuracy)
        if llm:
            logger.info("The LLM used %s.", Usage(**result.usage))
        if suspects:
            write_csv(suspects, pl.DataFrame(result.suspects, schema=Suspect.__annotations__))
        if write_back:
            logger.info("Wrote %d nodes to Neo4j.", labeler.write_back(result))
    if html:
        from graph_agents.reports.labels import draw_labels

        draw_labels(result).save(html)
