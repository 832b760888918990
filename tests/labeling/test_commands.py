import csv
import json

import numpy as np
import pytest
import torch
from torch_geometric.nn import SAGEConv
from typer.testing import CliRunner

from graph_agents import InputError
from graph_agents.cli.main import app
from graph_agents.evaluation import labeler_baselines
from tests.labeling.toy import toy_graph

NODES = """id,text,label,split
007,The cat chased a mouse,Pets,train
NA,Dogs need a daily walk,Pets,train
1.0,Interest rates rose again,Money,train
1,The bank raised its fees,Money,train
0042,My kitten sleeps all day,,test
@alice,Shares fell on the stock market,,test
"a,b",,,test
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "nodes.csv").write_text(NODES)
    (tmp_path / "edges.csv").write_text('source,target\n007,NA\n1,1.0\n"a,b",1\n"a,b",1.0\n')
    monkeypatch.chdir(tmp_path)
    return tmp_path


def command(line, **environment):
    return CliRunner().invoke(app, line.split(), env=environment, catch_exceptions=False).stdout


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_label_writes_a_row_for_each_empty_label_with_its_id_unchanged(folder):
    command("label --nodes nodes.csv --edges edges.csv --out out.csv --suspects suspects.csv")
    header, *labels = rows(folder / "out.csv")
    assert header == ["id", "label", "confidence", "decided_by"]
    assert [row[:2] for row in labels] == [["0042", "Pets"], ["@alice", "Money"], ["a,b", "Money"]]
    assert len(rows(folder / "suspects.csv")) == 5


def test_class_names_alone(folder):
    (folder / "nodes.csv").write_text(NODES.replace("Pets", "").replace("Money", ""))
    (folder / "classes.csv").write_text("name,description\nAnimals,\nFinance,banks and markets\n")
    command("label --nodes nodes.csv --edges edges.csv --classes classes.csv --out out.csv")
    assert [row[1][0] for row in rows(folder / "out.csv")[1:]] == list("AAFFAFF")


@pytest.mark.parametrize(
    ("options", "message"), [("--out nodes.csv", "is an input"), ("--out o --write-back", "Neo4j")]
)
def test_refusals_come_before_any_work_and_lose_nothing(folder, options, message):
    with pytest.raises(InputError, match=message):
        command(f"label --nodes nodes.csv --edges edges.csv {options}")
    assert (folder / "nodes.csv").read_text() == NODES and not (folder / "o").exists()


def test_label_on_neo4j_with_write_back(folder, neo4j):
    neo4j.run(
        """CREATE (:Post {id: 1, title: 'A cat', kind: 'Pets'}), (:Post {id: 3, title: 'A kitten'}),
        (:Post {id: 2, title: 'A bank loan', kind: 'Money'}), (:User {id: 4})"""
    )
    options = "--label kind --node-label Post --key id --write-back --out out.csv"
    command(f"label --graph {neo4j.uri} {options}", **neo4j.env)
    written = neo4j.run(
        "MATCH (n) WHERE n.kind_predicted IS NOT NULL RETURN n.id, n.kind_predicted"
    )
    assert written == [[3, "Pets"]]


def test_eval_scores_the_labeler_beside_baselines_that_learn(folder):
    graph = toy_graph(150, known=0.9, telling=0.6, links=0.9)
    nodes = [f"{key},{node['text']},{node['label'] or ''}" for key, node in graph.nodes.items()]
    (folder / "nodes.csv").write_text("\n".join(["id,text,label", *nodes]))
    (folder / "edges.csv").write_text("\n".join(["source,target", *map(",".join, graph.edges)]))
    lines = command("eval labeler --nodes nodes.csv --edges edges.csv --json").splitlines()
    scores = {score["method"]: score["accuracy"] for score in map(json.loads, lines)}
    assert list(scores) == ["Labeler", "GCN", "GraphSAGE", "TF-IDF"] and min(scores.values()) > 0.8


def test_the_graphsage_baseline_is_pygs():
    torch.manual_seed(0)
    x, edges = torch.randn(4, 3), torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])
    task = labeler_baselines.Task([""] * 4, x.numpy(), edges.T.numpy(), np.zeros(4, int), 2)
    mean = labeler_baselines.Gnn(task, sage=True)._adjacency
    ours = labeler_baselines._Network(6, 2, sage=True).eval()
    first, second = SAGEConv(3, 128), SAGEConv(128, 2)
    first.lin_r.weight.data, first.lin_l.weight.data = ours.first.weight.split(3, dim=1)
    first.lin_l.bias, second.lin_l.bias = ours.first.bias, ours.second.bias
    second.lin_r.weight, second.lin_l.weight = ours.root.weight, ours.second.lin.weight
    expected = second(first(x, edges).relu(), edges)
    assert torch.allclose(ours(torch.cat([x, mean @ x], 1), mean), expected, atol=1e-5)
