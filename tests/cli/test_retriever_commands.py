import gzip
import json
import random
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from graph_agents import SAMPLE_GRAPH
from tests.support.commands import run_command
from tests.support.data import data_path


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_ask_prints_a_tree(capsys):
    outcome = run_command(capsys, "ask", "--graph", SAMPLE_GRAPH, "Where was Otto Hahn born?")
    assert outcome.status == 0
    assert "born_in → Frankfurt" in outcome.out


def test_a_graphs_text_is_never_markup_or_an_escape(capsys, tmp_path):
    graph = tmp_path / "graph.tsv"
    graph.write_text("head\trelation\ttail\nAnn Lee\towner\t[/bold][red]x\x1b[2J\n")
    outcome = run_command(capsys, "ask", "--graph", graph, "Who is the owner of Ann Lee?")
    assert "[/bold][red]x" in outcome.out
    assert "\x1b" not in outcome.out


def test_json_has_a_line_for_each_question_in_order(capsys, tmp_path):
    asked = ["Who discovered francium?", "Who is Zorblat Quux?", "Who discovered francium?"]
    file = write_lines(
        tmp_path / "q.jsonl", [{"question": q, "entities": ["Paris"]} for q in asked]
    )
    rows = lines(
        run_command(capsys, "ask", "--graph", SAMPLE_GRAPH, "--questions", file, "--json").out
    )
    assert [row["question"] for row in rows] == asked
    assert [row["status"] for row in rows] == ["ok", "no_entity", "ok"]
    assert rows[0].keys() >= {"entities", "total", "answers", "truncated", "context"}
    [answer] = rows[0]["answers"]
    assert answer["key"] == answer["name"] == "Marguerite Perey"
    edge = {"head": "Marguerite Perey", "relation": "discovered", "tail": "francium"}
    assert answer["paths"][0][0].items() >= edge.items()


def test_a_real_model_reads_the_paths(capsys):
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    ask = ["ask", "--graph", SAMPLE_GRAPH, "Who discovered francium?", "--json", "--llm", model]
    [row] = lines(run_command(capsys, *ask).out)
    assert row["reply"] not in ("", row["context"])


def test_eval_scores_every_method(capsys, tmp_path):
    file = tmp_path / "q.csv"
    file.write_text(
        "Question;Answer\nWho discovered francium?;Marguerite Perey\n"
        "Where was the advisor of James Chadwick born?;Brightwater\nWho discovered radium?;Nobody\n"
    )
    command = ["eval", "retriever", "--graph", SAMPLE_GRAPH, "--questions", file, "--json"]
    hits = {row["method"]: row["hits_at_1"] for row in lines(run_command(capsys, *command).out)}
    assert len(hits) == 5
    assert hits["graph-agents"] == pytest.approx(2 / 3)
    assert hits["Vector search over triples"] == pytest.approx(1 / 3)


def test_training_on_real_questions_gives_both_stores_the_same_answers(
    capsys, tmp_path, neo4j, monkeypatch
):
    folder = data_path("kgqa/pathquestion")

    def sample(split, count):
        text = gzip.decompress((folder / f"3hop/{split}.jsonl.gz").read_bytes()).decode()
        return random.Random(0).sample(lines(text), count)

    for name, value in neo4j.env.items():
        monkeypatch.setenv(name, value)
    graph, scorer, dev = folder / "triples.tsv.gz", tmp_path / "scorer", sample("dev", 100)
    assert "3,377 edges" in run_command(capsys, "load", graph, "--into", neo4j.uri).out
    pairs = write_lines(tmp_path / "train.jsonl", sample("train", 150))
    run_command(
        capsys, "train", "retriever", "--graph", graph, "--questions", pairs, "--out", scorer
    )

    ask = [
        "ask",
        "--questions",
        write_lines(tmp_path / "dev.jsonl", dev),
        "--scorer",
        scorer,
        "--json",
    ]
    memory, live = (
        [
            [a["name"] for a in row["answers"]]
            for row in lines(run_command(capsys, *ask, "--graph", g).out)
        ]
        for g in (graph, neo4j.uri)
    )
    assert memory == live
    assert (
        sum(bool(set(a[:1]) & set(row["answers"])) for a, row in zip(memory, dev, strict=True))
        >= 88
    )


def test_each_failure_is_one_clear_line(tmp_path, neo4j):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        closed = f"bolt://127.0.0.1:{unused.getsockname()[1]}"
    (tmp_path / "empty.tsv").write_text("head\trelation\ttail\n")
    for graph, password, message in [
        (tmp_path / "missing.tsv", "", "missing.tsv"),
        (tmp_path / "empty.tsv", "", "empty"),
        (neo4j.uri, neo4j.auth[1], "is empty"),
        (neo4j.uri, "wrong-password", "refused the user name or password"),
        (closed, "any", "Cannot reach Neo4j"),
        (closed.replace("bolt", "neo4j"), "any", "Cannot reach Neo4j"),
    ]:
        command = [Path(sys.executable).with_name("graph-agents"), "ask", "--graph", graph, "Who?"]
        done = subprocess.run(
            command, env={"NEO4J_PASSWORD": password}, capture_output=True, text=True
        )
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
        assert message in done.stderr
