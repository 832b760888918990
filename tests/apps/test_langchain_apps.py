import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from langchain_neo4j import Neo4jGraph

from graph_agents import GraphRetriever
from integrations.langchain import community_graphs, in_process_vllm, neo4j_graph, rag_chain
from integrations.neo4j import apoc
from integrations.neo4j.server import LocalNeo4j
from tests.support.database import Database
from tests.support.models import ScriptedModel

TITAN, BIRTH, UNRELATED = community_graphs.EXTRACTED


def test_an_existing_chain_gets_the_graphs_answer_beside_its_own_documents(capsys):
    model = ScriptedModel(reply="Chadwick did.")
    rag_chain.main(model)
    [prompt] = model.prompts
    assert "Answer 1 of 1: James Chadwick" in prompt
    assert rag_chain.NOTES[0] in prompt
    assert capsys.readouterr().out == "Chadwick did.\n"


def test_community_graphs_answer_and_documents_bring_their_chunks(capsys):
    community_graphs.main()
    from_documents, from_entity_graph = capsys.readouterr().out.strip().split("\n\n")
    assert from_entity_graph.startswith("1 answer: The Hague")
    assert_answered_with_chunks(from_documents)


def assert_answered_with_chunks(context):
    assert context.startswith("1 answer: The Hague")
    assert f"Source: {TITAN}" in context
    assert f"Source: {BIRTH}" in context
    assert UNRELATED not in context


@pytest.fixture(scope="module")
def apoc_server(neo4j_server, tmp_path_factory):
    """Apart from the suite's server, which shows that nothing else needs APOC."""
    home = tmp_path_factory.mktemp("apoc")
    apoc.install(home)
    with LocalNeo4j(home) as server:
        yield server


@pytest.fixture
def with_apoc(apoc_server, monkeypatch):
    database = Database(apoc_server)
    database.clear()
    for name, value in database.env.items():
        monkeypatch.setenv(name, value)
    yield database
    database.close()


def test_chunks_written_by_add_graph_documents_come_back(with_apoc, capsys):
    neo4j_graph.main(with_apoc.uri)
    assert_answered_with_chunks(capsys.readouterr().out)


def test_and_so_they_do_under_the_base_entity_label(with_apoc):
    with Neo4jGraph(with_apoc.uri, database="graph", refresh_schema=False) as graph:
        graph.refresh_schema = lambda: None  # the server does not allow apoc.meta
        documents = community_graphs.graph_documents()
        graph.add_graph_documents(documents, include_source=True, baseEntityLabel=True)
        result = GraphRetriever.from_graph(graph).search(community_graphs.QUESTION)
    assert_answered_with_chunks(result.context)


def test_the_vllm_class_reads_the_evidence_from_a_stand_in_engine(monkeypatch, capsys):
    @dataclass
    class SamplingParams:
        max_tokens: int

    def generate(prompts, _):
        return [SimpleNamespace(outputs=[SimpleNamespace(text=f"Read: {p}")]) for p in prompts]

    engine = SimpleNamespace(generate=generate)
    vllm = SimpleNamespace(LLM=lambda **_: engine, SamplingParams=SamplingParams)
    monkeypatch.setitem(sys.modules, "vllm", vllm)
    monkeypatch.setenv("VLLM_NO_USAGE_STATS", "1")
    in_process_vllm.main("any")
    reply = capsys.readouterr().out
    assert reply.startswith("Read: ")
    assert "James Chadwick discovered neutron" in reply
