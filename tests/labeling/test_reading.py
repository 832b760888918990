import networkx as nx
import pytest

from graph_agents import InputError, open_graph
from graph_agents.labeling.classes import MAX_CLASSES
from graph_agents.labeling.text_graph import MAX_TEXT_READ
from tests.labeling.toy import WordEmbeddings, accuracy, labeler, toy_graph, truth


def read(tmp_path, nodes, **options):
    (tmp_path / "nodes.csv").write_text(nodes)
    (tmp_path / "edges.csv").write_text("source,target\n1,2\n")
    store = open_graph(nodes=tmp_path / "nodes.csv", edges=tmp_path / "edges.csv")
    return labeler(store, **options).read()


def test_labels_that_differ_in_case_or_spaces_are_one_class(tmp_path):
    labels = ["Deep  Sea", "deep sea", "deep sea", " DEEP SEA ", "NA", "  "]
    rows = "".join(f'{n},t,"{label}"\n' for n, label in enumerate(labels))
    graph = read(tmp_path, "id,text,label\n" + rows)
    assert graph.classes.names == ["deep sea", "NA"]
    assert graph.labels.tolist() == [0, 0, 0, 0, 1, -1]


def test_kinds_of_node_that_never_have_a_label_get_none(tmp_path):
    rows = "1,Paper,t,a\n2,Paper,t,b\n3,Paper,t,\n4,Author,t,\n5,,t,\n"
    graph = read(tmp_path, "id,type,text,label\n" + rows)
    assert [graph.ids[row] for row in graph.rows_to_label(None)] == ["3", "5"]
    assert graph.rows_to_label(["4"]) == [3]


@pytest.mark.parametrize(
    ("header", "options", "text"),
    [
        ("ID,Text,Split,Label", {}, "a first sentence"),
        ("id,title,abstract,category", {}, "a first sentence. train"),
        ("id,complaint,split,label", {}, "a first sentence"),
        ("id,text,extra,kind", {"label": "Kind", "text": "extra"}, "train"),
    ],
)
def test_columns_are_found_and_extra_ones_left_out(tmp_path, header, options, text):
    rows = "\n1,a first sentence,train,x\n2,a second sentence,test,y\n"
    graph = read(tmp_path, header + rows, **options)
    assert graph.texts[0] == text and graph.classes.names == ["x", "y"]


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        ("id,text,kind\n1,a,x\n2,b,y", {}, "'label'.*kind, text"),
        ("id,text,label\n1,a,\n2,b,", {}, "name the classes"),
        ("id,text,label\n1,a,x\n2,b,X", {}, "two classes or more"),
        ("id,text,label\n1,a,x\n2,b,y", {"text": "body"}, "'body'"),
        ("id,text,label\n1,a,x\n2,b,y", {"text": "label"}, "both the label and the text"),
        ("id,text,label\n1,a,x\n2,b,y", {"precision": 95}, "between 0 and 1"),
        ("id,text,label\n1,a,x\n2,b,y", {"layers": 0}, "layers"),
        ("id,text,label\n1,a,x\n2,b,y", {"planner": "llm"}, "needs a model"),
        ("id,text\n1,a\n2,b", {"classes": ["x", "y"], "precision": 0.9}, "labels are known"),
    ],
)
def test_what_cannot_be_labelled_is_refused(tmp_path, nodes, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, nodes, **options)


def test_too_many_classes_are_refused_before_any_embedding():
    graph, embeddings = nx.Graph(), WordEmbeddings()
    graph.add_nodes_from((n, {"text": "t", "label": n}) for n in range(MAX_CLASSES + 1))
    with pytest.raises(InputError, match="limit is 1,000"):
        labeler(graph, embeddings=embeddings).run()
    assert not embeddings.embedded


def test_only_the_start_of_a_huge_text_is_read():
    graph, embeddings = toy_graph(60), WordEmbeddings()
    graph.nodes["n59"]["text"] = "boat1 " * 1_000_000
    assert labeler(graph, embeddings=embeddings).run().labels["n59"]["label"]
    assert max(map(len, embeddings.embedded)) == MAX_TEXT_READ


def test_in_triples_the_label_is_a_relation():
    triples = [(head, "cites", tail) for head, tail in toy_graph(links=0.9).edges]
    triples += [(f"n{n}", "has kind", truth(f"n{n}")) for n in range(150)]
    result = labeler(triples, label="has kind").run()
    assert len(result.labels) == 150 and accuracy(result) > 0.9


def test_a_graph_with_nothing_to_label():
    result = labeler(toy_graph(60, known=1), precision=0.9).run()
    assert result.to_frame().shape == (0, 4) and len(result.suspects) == 60
