"""Ctrl-C and `kill -9` during training leave the model that was saved before as it was."""

import signal
import subprocess
import sys

import pytest
import torch

from graph_agents import SAMPLE_GRAPH, GraphRetriever, Router
from graph_agents.retrieval.scorer import PRETRAINED
from tests.support.commands import run_command
from tests.support.routing import backbones, write_log

# The worst moment: all is trained and written, and the old model is about to be replaced.
KILLED_AS_IT_SAVES = """
import os, signal, sys
from graph_agents.cli.main import main

def kill(event, arguments):
    target = str(arguments[1]) if event == "os.rename" else ""
    if target.startswith(sys.argv[-1]) and target.endswith(".safetensors"):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
main()
"""


@pytest.fixture(params=["retriever", "router"])
def command(request, tmp_path):
    """A training command, whose last argument is a folder that already holds a model."""
    out = tmp_path.resolve() / "out"
    if request.param == "router":
        Router(backbones()).save(out)
        queries, outcomes, models = write_log(tmp_path, 120)
        files = ["--queries", queries, "--outcomes", outcomes, "--models", models]
    else:
        GraphRetriever.from_graph(SAMPLE_GRAPH, scorer=PRETRAINED).save(out)
        files = ["--graph", SAMPLE_GRAPH]
    return ["train", request.param, *files, "--out", out]


def saved(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_ctrl_c_stops_training_without_a_traceback(command, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("GRAPH_AGENTS_CACHE", str(tmp_path / "cache"))  # so that it has to train
    before = saved(command[-1])
    monkeypatch.setattr(torch.Tensor, "backward", lambda _: signal.raise_signal(signal.SIGINT))
    inherited = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a background job's is off
    try:
        outcome = run_command(capsys, *command)
    finally:
        signal.signal(signal.SIGINT, inherited)
    assert outcome.status == 130 and "Traceback" not in outcome.err
    assert before and saved(command[-1]) == before


def test_a_kill_leaves_the_older_model_whole(command):
    before = saved(command[-1])
    killed = subprocess.run([sys.executable, "-c", KILLED_AS_IT_SAVES, *command], timeout=600)
    assert killed.returncode == -signal.SIGKILL
    assert before and saved(command[-1]) == before
