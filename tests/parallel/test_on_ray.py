"""Two real worker processes on loopback. Batches are made small, so that small graphs have many."""

import ipaddress
import json
import os
import signal
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from langchain_openai import ChatOpenAI

from graph_agents import (
    SAMPLE_GRAPH,
    Embedder,
    GraphAgentsError,
    GraphRetriever,
    InputError,
    ModelError,
    load_graph,
    open_graph,
)
from graph_agents.labeling import rounds, similar
from graph_agents.labeling.node_graph import CONCURRENCY
from graph_agents.parallel.cluster import connect
from graph_agents.parallel.workers import Workers
from graph_agents.retrieval import retriever as retriever_module
from graph_agents.retrieval.scorer import PRETRAINED
from graph_agents.vectors import embedding
from integrations.ray import app
from tests.labeling.toy import WordEmbeddings, agent, hard_graph, labeler, right_answer
from tests.support.commands import run_command
from tests.support.model_servers import completion, mock_model_server, serving

QUESTIONS = [
    "Who discovered the neutron?",
    "Where was Ernest Rutherford born?",
    "Who was the advisor of James Chadwick?",
    "Where was the advisor of the person who discovered the neutron born?",
    "Who discovered radium?",
]
NODES = [f"n{number}" for number in range(150, 230)]


@pytest.fixture(scope="module", autouse=True)
def ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))  # workers import these tests
        starting = threading.Thread(target=connect, args=[2])  # Ray outlives a caller's thread
        starting.start()
        starting.join()
    import ray

    yield ray
    ray.shutdown()


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(embedding, "BATCH_SIZE", 100)
    monkeypatch.setattr(similar, "_BLOCK", 100)
    monkeypatch.setattr(rounds, "_CHUNK", 40)
    monkeypatch.setattr(retriever_module, "BATCH", 2)


class Journal:
    """Records what each process did, and kills the worker that writes line `fatal`."""

    def __init__(self, path, fatal=None):
        self.path, self.fatal, self.owner = path, fatal, os.getpid()
        path.touch()

    def write(self, entry):
        with self.path.open("a") as file:
            file.write(json.dumps([os.getpid(), entry]) + "\n")
        if self.fatal and os.getpid() != self.owner and len(self.lines) >= self.fatal:
            with suppress(FileExistsError):
                self.path.with_suffix(".killed").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)

    @property
    def lines(self):
        return self.path.read_text().split("\n")[:-1]

    @property
    def entries(self):
        return Counter(json.loads(line)[1] for line in self.lines)

    @property
    def workers(self):
        return {json.loads(line)[0] for line in self.lines} - {self.owner}

    @property
    def killed(self):
        return self.path.with_suffix(".killed").exists()


def paid_model(journal):
    def paid(prompt, reply):
        journal.write(prompt)
        return reply

    return agent(lambda p: paid(p, "local+global"), lambda p: paid(p, right_answer(p)))


def paper(llm, **options):
    return labeler(hard_graph(), llm=llm, planner="llm", layers=1, **options)


def answers(results):
    """Scores are left out: the encoder's last digits depend on what else is in its batch."""
    return [(r["question"], r["context"], [a["key"] for a in r["answers"]]) for r in results]


def test_the_app_runs(capsys):
    app.main()
    assert capsys.readouterr().out.splitlines() == [
        "Embedded 600 texts",
        "Labelled 1080 Animals, 1080 Money",
        "Answered Brightwater, James Chadwick",
    ]


def test_ray_listens_only_on_loopback_and_runs_no_api_server():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    addresses, commands = set(), []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            commands.append(" ".join(process.cmdline()))
            addresses |= {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
    assert any("gcs_server" in command for command in commands)
    assert not any("dashboard/dashboard.py" in command for command in commands)
    assert addresses
    assert all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in addresses)


def test_labels_are_the_local_runs_and_chroma_is_shared(small_batches, tmp_path):
    journal = Journal(tmp_path / "turns")
    actions = {"note": lambda memory, view: journal.write(memory["id"]) or {}}
    local = labeler(hard_graph(), actions=actions).run()
    assert labeler(hard_graph(), actions=actions, ray=2).run() == local
    assert journal.workers

    with serving("chroma", "run", "--path", tmp_path, ANONYMIZED_TELEMETRY="False") as url:
        shared = labeler(hard_graph(), chroma=url, layers=1, ray=2).run().labels
    exact = labeler(hard_graph(), layers=1).run().labels
    assert np.mean([shared[key]["label"] == exact[key]["label"] for key in exact]) > 0.97


def test_answers_from_neo4j_are_the_local_runs(small_batches, neo4j, ray):
    load_graph(SAMPLE_GRAPH, neo4j.uri, auth=neo4j.auth)
    retriever = GraphRetriever.from_graph(neo4j.open(), scorer=PRETRAINED)
    local, on_ray = ([r.to_dict() for r in retriever.search_many(QUESTIONS, ray=n)] for n in (0, 2))
    assert answers(on_ray) == answers(local) and all(result["answers"] for result in local)

    logs = Path(ray._private.worker._global_node.get_logs_dir_path())
    written = [path.read_bytes() for path in logs.rglob("*") if path.is_file()]
    assert written and not any(neo4j.auth[1].encode() in text for text in written)
    lent = GraphRetriever.from_graph(open_graph(neo4j.driver), scorer=PRETRAINED)
    with pytest.raises(InputError, match="by URI"):
        lent.search_many(QUESTIONS, ray=2)


def test_the_commands_print_what_they_print_locally(small_batches, tmp_path, capsys, monkeypatch):
    from graph_agents.parallel import ray_data

    jobs, send = [], ray_data.map_on_ray
    monkeypatch.setattr(ray_data, "map_on_ray", lambda *job: jobs.append(job) or send(*job))
    monkeypatch.chdir(tmp_path)
    Path("questions.csv").write_text("\n".join(["question", *QUESTIONS]))
    ask = "ask", "--graph", SAMPLE_GRAPH, "--questions", "questions.csv", "--json", "--ray"
    local, on_ray = (run_command(capsys, *ask, n).out.splitlines() for n in (0, 2))
    assert answers(map(json.loads, on_ray)) == answers(map(json.loads, local))
    assert len(local) == len(QUESTIONS) and len(jobs) == 1

    graph = app.notes(100)
    nodes = [f"{key},{note['text']},{note['topic'] or ''}" for key, note in graph.nodes.items()]
    Path("nodes.csv").write_text("\n".join(["id,text,label", *nodes]))
    Path("edges.csv").write_text(
        "\n".join(["source,target", *(f"{a},{b}" for a, b in graph.edges)])
    )
    for n in (0, 2):
        files = "--nodes", "nodes.csv", "--edges", "edges.csv", "--out", f"{n}.csv"
        assert run_command(capsys, "label", *files, "--ray", n).status == 0
    assert Path("2.csv").read_text() == Path("0.csv").read_text() and len(jobs) > 1


def test_one_budget_holds_across_workers_that_call_one_server():
    with mock_model_server(lambda request: completion("predict")) as (url, requests):
        model = ChatOpenAI(model="served", base_url=url, api_key="unused", max_retries=0)
        result = paper(model, budget=50, ray=2).run(NODES)
    assert len(requests) == result.usage["calls"] == 50
    assert result.usage["input_tokens"] == 50 * 11
    assert all(node["label"] for node in result.labels.values()) and len(result.labels) == 80


def test_a_server_that_is_down_is_one_line_without_the_key(capfd):
    key = "a-key-to-keep-secret"
    with mock_model_server(lambda request: (401, {"error": f"bad key {key}"})) as (url, requests):
        model = ChatOpenAI(model="served", base_url=url, api_key=key, max_retries=0)
        with pytest.raises(ModelError, match="calls in a row") as failed:
            paper(model, ray=2).run(NODES)
    assert len(requests) <= 12 + 2 * CONCURRENCY
    assert "\n" not in str(failed.value) and key not in f"{failed.value}{capfd.readouterr()}"


def test_a_killed_worker_loses_no_node_and_repeats_only_its_calls_in_flight(tmp_path):
    whole, broken = Journal(tmp_path / "whole"), Journal(tmp_path / "broken", fatal=60)
    local = paper(paid_model(whole), cache=tmp_path / "local").run(NODES)
    on_ray = paper(paid_model(broken), cache=tmp_path / "ray", budget=400, ray=2).run(NODES)
    assert broken.killed and len(broken.workers) >= 2
    assert list(on_ray.labels.items()) == list(local.labels.items())
    assert broken.entries.keys() == whole.entries.keys()
    paid = len(broken.lines)
    assert paid - len(whole.lines) <= CONCURRENCY
    assert paid <= on_ray.usage["calls"] <= local.usage["calls"] + CONCURRENCY

    resumed = paper(paid_model(broken), cache=tmp_path / "ray").run(NODES)
    assert resumed.labels == local.labels and len(broken.lines) == paid


def test_a_killed_worker_loses_no_vector_and_the_cache_keeps_them_all(small_batches, tmp_path):
    journal = Journal(tmp_path / "batches", fatal=4)

    class Watched(WordEmbeddings):
        def embed_documents(self, texts):
            journal.write(texts[0])
            return super().embed_documents(texts)

    texts = [f"text {number}" for number in range(600)] * 2
    vectors = Embedder(Watched(), ray=2).embed(texts)
    assert journal.killed
    assert np.array_equal(vectors, Embedder(WordEmbeddings()).embed(texts, cache=False))
    assert sorted(journal.entries.values()) == [1] * 6 + [2]  # the probe, and six batches
    again = Watched()
    assert np.array_equal(Embedder(again).embed(texts), vectors) and len(again.embedded) == 1


def test_what_cannot_be_sent_is_one_line():
    lock = threading.RLock()
    with pytest.raises(InputError, match="cannot be sent to Ray"):
        list(Workers(2).map(lambda batch: lock, [1, 2]))


def test_a_batch_that_kills_its_worker_is_not_tried_for_ever(monkeypatch):
    monkeypatch.setattr("graph_agents.parallel.ray_data.RETRIES", 0)
    with pytest.raises(GraphAgentsError, match="could not recover"):
        list(Workers(2).map(lambda batch: batch and os._exit(1), [0, 1]))
