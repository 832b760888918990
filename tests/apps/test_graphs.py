"""The ready graphs, in this process and behind a real `langgraph dev`."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client
from uv import find_uv_bin

from tests.support.model_servers import free_port
from tests.support.models import ScriptedModel

ROOT = Path(__file__).parents[2]
SERVER = ["langgraph-cli[inmem]==0.4.40", "langgraph-api==0.16.7"]
OFFLINE = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "1",
    "LANGGRAPH_CLOUD_LICENSE_KEY": "",
    "LANGSMITH_TRACING": "false",
    "OTEL_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def test_graph_answering_takes_a_follow_up(capsys):
    from graphs import graph_answering

    graph_answering.main()
    first, second = capsys.readouterr().out.strip().split("\n\n")
    assert "1 answer: James Chadwick" in first
    assert "1 answer: Bollington" in second


def test_all_three_follows_a_predicted_label_from_one_part_to_the_next():
    from graphs import all_three

    def reply(prompt):
        return (
            "1. Which team handles T23?\n2. In which city is #1?" if "Split" in prompt else "Done"
        )

    model = ScriptedModel(reply=reply)
    run = all_three.build(model).invoke({"messages": "Who has T23, and where?"})["run"]
    assert [step["model"] for step in run["steps"]] == ["model", "retriever", "retriever", "model"]
    assert not next(row for row in all_three.rows("tickets.csv") if row["id"] == "T23")["team"]
    assert "T23 handled by Shipping (basis predicted" in run["tasks"]["0.1"]["answer"]
    assert "Final answer: Rotterdam" in model.prompts[-1]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """The server runs in a copy, since it writes its state beside `langgraph.json`."""
    folder, port = tmp_path_factory.mktemp("langgraph"), free_port()
    shutil.copytree(ROOT / "graphs", folder / "graphs")
    shutil.copy(ROOT / "langgraph.json", folder)
    packages = [*SERVER, *(f"{name}=={version(name)}" for name in ("langgraph", "langchain-core"))]
    command = [find_uv_bin(), "run", "--no-project", "--python", sys.executable]
    command += [f"--with={package}" for package in packages]
    command += f"langgraph dev --host 127.0.0.1 --port {port} --no-browser --no-reload".split()
    with (folder / "log").open("w") as log:
        options = {"stdout": log, "stderr": log, "start_new_session": True}
        server = subprocess.Popen(command, cwd=folder, env=os.environ | OFFLINE, **options)
    try:
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 400
        while not is_up(url):
            assert server.poll() is None, (folder / "log").read_text()[-3000:]
            assert time.monotonic() < deadline, "langgraph dev did not start"
            time.sleep(0.5)
        with get_sync_client(url=url, api_key=None) as connected:
            yield connected
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)  # uv and the server under it
        server.wait()


def is_up(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/ok", trust_env=False).is_success


def test_the_server_has_every_ready_graph(client):
    files = {path.stem for path in (ROOT / "graphs").glob("*.py")}
    assert {assistant["graph_id"] for assistant in client.assistants.search()} == files
    assert json.loads((ROOT / "langgraph.json").read_text())["graphs"].keys() == files


def test_a_client_gets_an_answer_and_a_follow_up(client):
    thread = client.threads.create()["thread_id"]
    for question, answer in (
        ("Who discovered the neutron?", "James Chadwick"),
        (
            "Where was he born?",
            "Bollington",
        ),
    ):
        state = client.runs.wait(thread, "graph_answering", input={"messages": question})
        assert state["messages"][-1]["content"].startswith(f"1 answer: {answer}")


def test_a_client_answers_the_labelers_interrupt(client):
    thread = client.threads.create()["thread_id"]
    state = client.runs.wait(thread, "node_labelling", input={})
    unsure = state["__interrupt__"][0]["value"]["nodes"][0]["id"]
    answer = {"resume": {"labels": {unsure: "Accounts"}}}
    node = client.runs.wait(thread, "node_labelling", command=answer)["result"]["labels"][unsure]
    assert (node["label"], node["confidence"]) == ("Accounts", 1)


def test_a_client_runs_all_three_on_a_real_model(client):
    question = "Which team handles ticket T19, and in which city is Shipping?"
    run = client.runs.wait(None, "all_three", input={"messages": question})["run"]
    assert run["steps"][0]["role"] == "planner"
    assert run["steps"][0]["reply"]
    assert any(step["model"] == "retriever" and not step["error"] for step in run["steps"])
