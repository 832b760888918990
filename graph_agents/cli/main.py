"""The `graph-agents` command. Commands import what they need when they run, to start fast."""

import logging
import os
import sys

import typer

from graph_agents.cli.ask import ask
from graph_agents.cli.eval_labeler import eval_labeler
from graph_agents.cli.eval_retriever import eval_retriever
from graph_agents.cli.eval_router import eval_router
from graph_agents.cli.label import label
from graph_agents.cli.load import load
from graph_agents.cli.mcp import mcp
from graph_agents.cli.route import route
from graph_agents.cli.train_retriever import train_retriever
from graph_agents.cli.train_router import train_router
from graph_agents.errors import GraphAgentsError

app = typer.Typer(
    help="Ask a graph questions, label its nodes, and route queries between models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can print local variables, passwords included
)
train = typer.Typer(help="Train a retriever's scorer or a router.", no_args_is_help=True)
evaluate = typer.Typer(help="Score a part on your data, beside baselines.", no_args_is_help=True)

app.command()(ask)
app.command()(label)
app.command()(route)
app.command()(load)
app.command()(mcp)
train.command("retriever")(train_retriever)
train.command("router")(train_router)
evaluate.command("retriever")(eval_retriever)
evaluate.command("labeler")(eval_labeler)
evaluate.command("router")(eval_router)
app.add_typer(train, name="train")
app.add_typer(evaluate, name="eval")


def main() -> None:
    """Run a command. An expected failure is one line on standard error and exit status 1."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    logger = logging.getLogger("graph_agents")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logging.getLogger("neo4j").addHandler(logging.NullHandler())  # its failures reach us as errors
    try:
        app()
    except (GraphAgentsError, OSError) as error:
        sys.exit(f"Error: {' '.join(str(error).split())}")
