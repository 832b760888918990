from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graph_agents import open_graph
from graph_agents.evaluation.labeler import answers, calibration_error, hiding, split
from graph_agents.labeling import similar, weighing
from graph_agents.labeling.labeler import NodeLabeler
from graph_agents.labeling.text_graph import read_graph
from tests.labeling.toy import CLASSES, accuracy, hard_graph, labeler, toy_graph, truth
from tests.support.data import data_path


@pytest.mark.parametrize(
    "shape",
    [
        {"telling": 0.6, "links": 0},
        {"telling": 0, "links": 0.9},
        {"telling": 0, "links": 0.9, "step": 1},
        {"telling": 0.4, "links": 0.8, "known": 0.05},
    ],
    ids=["text alone", "links alone", "links to another class", "five labels a class"],
)
def test_it_finds_whichever_evidence_the_graph_has(shape):
    assert accuracy(labeler(toy_graph(**shape)).run()) > 0.85


def test_relations_that_disagree_are_told_apart():
    graph = toy_graph(telling=0, links=0)
    graph.clear_edges()
    rng = np.random.default_rng(0)
    for number in range(300):
        for step in range(3):
            other = rng.integers(100) * 3 + (number + step) % 3
            graph.add_edge(f"n{number}", f"n{other}", relation=f"step {step}")
    assert accuracy(labeler(graph).run()) > 0.9


def test_hearing_the_neighbours_helps_and_only_unsure_nodes_listen():
    graph = toy_graph(600, telling=0, links=0.9, step=1, known=0.2)
    one, three = labeler(graph, layers=1).run(), labeler(graph).run()
    assert accuracy(three) > accuracy(one) + 0.05
    for key, node in one.labels.items():
        assert (len(three.labels[key]["actions"]) == 1) == (node["confidence"] >= weighing.SURE)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(seed=st.integers(0, 99), row=st.integers(0, 29), step=st.integers(0, 1))
def test_a_nodes_own_label_never_reaches_its_evidence(seed, row, step):
    graph = toy_graph(60, seed=seed, step=step)
    graph.add_edge(f"n{row}", f"n{row}")
    before = labeler(graph).read()
    labels = before.labels.copy()
    labels[row] = (labels[row] + 1) % 3

    with pytest.MonkeyPatch.context() as patch:  # the weights are shared, so every label moves them
        patch.setattr(weighing.fitting, "source_weights", lambda _, __, start, ___: start + 0.1)
        patch.setattr(weighing, "SURE", 2)  # every node goes through every layer
        first, second = (
            labeler(graph).study().weighing for graph in (before, replace(before, labels=labels))
        )
    assert len(first.weights) == 3
    assert np.array_equal(first.held_out[row], second.held_out[row])
    assert not np.allclose(first.held_out, second.held_out, atol=1e-3)


def test_on_noise_it_is_as_unsure_as_it_should_be():
    result = labeler(toy_graph(600, telling=0, links=0)).run()
    assert result.to_frame()["confidence"].mean() < 0.45
    assert result.expected_accuracy < 0.45


def test_abstention_keeps_its_promise():
    graph = toy_graph(1500, telling=0.15, links=0.4)
    result = labeler(graph, precision=0.95).run()
    kept = [node["label"] == truth(key) for key, node in result.labels.items() if node["label"]]
    assert np.mean(kept) > 0.93 and 200 < len(kept) < 700
    left = [node for node in result.labels.values() if not node["label"]]
    assert {node["decided_by"] for node in left} == {"abstained"}


def test_wrong_known_labels_head_the_suspects():
    graph = toy_graph(telling=0.5)
    for key in ("n0", "n3", "n6"):
        graph.nodes[key]["label"] = "boat"
    first = labeler(graph).run().suspects[:5]
    assert {(f"n{n}", "apple") for n in (0, 3, 6)} <= {(s["id"], s["suggested"]) for s in first}


def test_the_nodes_to_label_next_are_unsure_ones():
    result = labeler(hard_graph()).run()
    chosen = [result.labels[key]["confidence"] for key in result.next_to_label[:10]]
    assert max(chosen) < result.to_frame()["confidence"].median()


def test_one_label_a_class_and_a_class_with_one_example():
    assert accuracy(labeler(toy_graph(telling=0.7, links=0.9, known=0.01)).run()) > 0.8
    graph = toy_graph(telling=0.5)
    graph.add_node("rare", text="zebra stripes savanna", label="zebra")
    result = labeler(graph).run()
    assert accuracy(result) > 0.9 and result.suspects[0]["id"] != "rare"


def test_a_tiny_graph_with_no_edges():
    graph = nx.Graph()
    for key, text, label in [("a", "red", "x"), ("b", "blue", "y"), ("c", "red", None)]:
        graph.add_node(key, text=text, label=label)
    assert labeler(graph).run().labels["c"]["label"] == "x"


@pytest.mark.parametrize("every", [1, 2])
def test_nodes_with_no_text_go_by_their_links(every):
    graph = toy_graph(links=0.9)
    for key in list(graph)[::every]:
        del graph.nodes[key]["text"]
    assert accuracy(labeler(graph).run()) > 0.9


def test_descriptions_alone_are_enough():
    classes = {name: " ".join(f"{name}{n}" for n in range(4)) for name in CLASSES}
    result = labeler(toy_graph(known=0, telling=0.4), classes=classes).run()
    assert accuracy(result) > 0.85 and result.expected_accuracy is None


def test_a_capped_pool_and_chroma_label_as_exact_search_does(monkeypatch):
    graph = toy_graph(telling=0.5)
    exact = accuracy(labeler(graph).run())
    monkeypatch.setattr(similar, "MAX_POOL", 50)
    for chroma in (None, True):
        result = labeler(graph, chroma=chroma).run()
        shown = {p["id"] for node in result.labels.values() for p in node["examples"]["global"]}
        assert accuracy(result) > exact - 0.03
        assert (len({key for key in shown if int(key[1:]) < 150}) > 50) == bool(chroma)


def test_cora_by_its_titles_with_the_real_encoder():
    folder = data_path("nodes/cora")
    store = open_graph(nodes=folder / "nodes.csv.gz", edges=folder / "edges.csv.gz")
    graph = read_graph(store, None, (), ())
    graph = replace(graph, texts=[text[:60] for text in graph.texts])
    train, validation, _ = split(graph, seed=0)
    guess, confidences = answers(graph, NodeLabeler(hiding(graph, train)).run(), validation)
    right = guess == graph.labels[validation]
    assert right.mean() > 0.86 and calibration_error(confidences, right) < 0.05
