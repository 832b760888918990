"""Every kind of source gives `open_graph` the same graph."""

import gzip

import networkx as nx
import pytest
import torch
from langchain_community.graphs import NetworkxEntityGraph, graph_document
from langchain_community.graphs.networkx_graph import KnowledgeTriple
from langchain_core.documents import Document
from langchain_neo4j import Neo4jGraph
from langchain_neo4j.graphs import graph_document as neo4j_document
from torch_geometric.data import Data, HeteroData

from graph_agents import GraphRetriever, InputError, load_graph, open_graph
from graph_agents.retrieval.scorer import PRETRAINED
from graph_agents.stores.protocol import Step

FACTS = [
    ("Titan", "orbits", "Saturn"),
    ("Europa", "orbits", "Jupiter"),
    ("Huygens", "discovered", "Titan"),
]
NAMES = ["Titan", "Saturn", "Europa", "Jupiter", "Huygens"]


def facts_of(store):
    """Every edge by its ends' names, as the retriever reads it."""
    found = set()
    with store.read() as view:
        for relation in (each for each in view.relations() if each.owner is None):
            edges = view.sample(relation, 100)
            for head, tail in zip(view.nodes(edges.source), view.nodes(edges.target), strict=True):
                assert view.find([head.name])[head.name], "a question could not name this node"
                found.add((head.name, str(Step(relation)), tail.name))
    return found


def file(folder):
    rows = "".join(f"{h}\t{r}\t{t}\n" for h, r, t in [("head", "relation", "tail"), *FACTS])
    (folder / "facts.tsv.gz").write_bytes(gzip.compress(rows.encode()))
    return folder / "facts.tsv.gz"


def networkx(kind):
    return kind([(head, tail, {"relation": relation}) for head, relation, tail in FACTS])


def entity_graph(_):
    graph = NetworkxEntityGraph()
    for fact in FACTS:
        graph.add_triple(KnowledgeTriple(*fact))
    return graph


def pyg(_):
    ends = torch.tensor([[NAMES.index(head), NAMES.index(tail)] for head, _, tail in FACTS])
    relations = [relation for _, relation, _ in FACTS]
    return Data(x=torch.eye(5), name=NAMES, edge_index=ends.T, edge_type=relations)


def documents(classes, chunk=lambda fact: " ".join(fact)):
    def document(fact):
        ends = [classes.Node(id=name, type="Thing") for name in fact[::2]]
        link = classes.Relationship(source=ends[0], type=fact[1], target=ends[1])
        return classes.GraphDocument(nodes=ends, relationships=[link], source=Document(chunk(fact)))

    return [document(fact) for fact in FACTS]


SOURCES = {
    "path": file,
    "path as text": lambda folder: str(file(folder)),
    "triples": lambda _: FACTS,
    "DiGraph": lambda _: networkx(nx.DiGraph),
    "MultiDiGraph": lambda _: networkx(nx.MultiDiGraph),
    "NetworkxEntityGraph": entity_graph,
    "PyG": pyg,
    "store": lambda _: open_graph(FACTS),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_each_source_holds_the_same_facts(kind, tmp_path):
    assert facts_of(open_graph(SOURCES[kind](tmp_path))) == set(FACTS)


def test_a_nodes_file_and_an_edges_file(tmp_path):
    nodes, edges = tmp_path / "nodes.csv", tmp_path / "edges.csv"
    nodes.write_text("id,name\n" + "".join(f"{i},{name}\n" for i, name in enumerate(NAMES)))
    rows = (f"{NAMES.index(h)},{NAMES.index(t)},{r}\n" for h, r, t in FACTS)
    edges.write_text("source,target,relation\n" + "".join(rows))
    assert facts_of(open_graph(nodes=nodes, edges=edges)) == set(FACTS)
    assert facts_of(open_graph(tmp_path)) == set(FACTS)
    (tmp_path / "nodes.xlsx").touch()
    with pytest.raises(InputError, match=r"It has nodes\.csv, nodes\.xlsx"):
        open_graph(tmp_path)


def test_a_type_column_gives_labels_and_stays_a_property_unless_it_is_hidden(tmp_path):
    (tmp_path / "nodes.csv").write_text("id,Type\nTitan,Moon\nSaturn,Planet\nHuygens,\n")
    (tmp_path / "edges.csv").write_text(":START_ID,:END_ID,:TYPE\nTitan,Saturn,orbits\n")
    store = open_graph(tmp_path)
    assert store.exposed()["labels"] == ["Moon", "Planet"]
    assert store.table(["Type"]).columns["Type"] == ["Moon", "Planet", None]
    assert open_graph(tmp_path, hide=["Moon"]).table([]).keys == ["Saturn", "Huygens"]
    assert open_graph(tmp_path, hide=["Type"]).exposed()["labels"] == []


def test_a_uri_a_driver_and_a_neo4j_graph(neo4j):
    load_graph(FACTS, neo4j.uri, auth=neo4j.auth)
    with Neo4jGraph(neo4j.uri, *neo4j.auth, database="graph", refresh_schema=False) as lent:
        for store in neo4j.open(), open_graph(neo4j.driver), open_graph(lent):
            assert facts_of(store) == set(FACTS)
            store.close()
        assert lent.query("RETURN 1 AS open") == [{"open": 1}]


@pytest.mark.parametrize("classes", [graph_document, neo4j_document])
@pytest.mark.parametrize("padding", ["", " And so on." * 100], ids=["short", "long"])
def test_graph_documents_bring_their_chunks_back_as_evidence(classes, padding):
    source = documents(classes, lambda fact: " ".join(fact) + padding)
    assert facts_of(open_graph(source, hide=["Document"])) == set(FACTS)
    result = GraphRetriever.from_graph(source, scorer=PRETRAINED).search("Who discovered Titan?")
    assert [answer.name for answer in result.answers] == ["Huygens"]
    assert result.sources == [f"Huygens discovered Titan{padding}"]
    assert "Source: Huygens discovered Titan" in result.context


def test_one_graph_document_needs_no_list():
    assert facts_of(open_graph(documents(graph_document)[0], hide=["Document"])) == {FACTS[0]}


def test_a_pyg_graph_with_no_edges_still_has_its_nodes():
    assert open_graph(Data(name=NAMES, num_nodes=5)).table(["name"]).columns["name"] == NAMES


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (42, "Cannot open"),
        ([("Titan", "Saturn")], "Cannot open"),
        ([], "empty|no "),
        (nx.DiGraph(), "empty|no "),
        (nx.DiGraph([(1, "1")]), "same key"),
        (HeteroData({("a", "to", "b"): {"edge_index": torch.zeros(2, 1).long()}}), "homogeneous"),
        (Data(edge_index=torch.tensor([[0], [7]]), num_nodes=2), "edge_index"),
    ],
)
def test_what_cannot_be_read_is_refused(source, told):
    with pytest.raises(InputError, match=told):
        open_graph(source)
