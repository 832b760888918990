import multiprocessing
import os
import signal
from contextlib import contextmanager

import pytest

from graph_agents import InputError, open_graph
from graph_agents.stores import neo4j as neo4j_store
from tests.labeling.toy import WordEmbeddings, accuracy, labeler, toy_graph

ALL = "MATCH (n) RETURN n.id, properties(n) ORDER BY n.id"


@pytest.fixture
def papers(neo4j):
    graph = toy_graph(120, links=0.9, telling=0.3)
    nodes = [{"id": k, "text": n["text"], "my topic": n["label"]} for k, n in graph.nodes.items()]
    neo4j.run("UNWIND $nodes AS node CREATE (n:Paper) SET n = node", nodes=nodes)
    neo4j.run(
        "UNWIND $edges AS e MATCH (a {id: e[0]}), (b {id: e[1]}) CREATE (a)-[:CITES]->(b)",
        edges=[list(edge) for edge in graph.edges],
    )
    return neo4j


def test_guesses_are_written_on_request_beside_the_labels_and_never_read_back(papers):
    before = dict(papers.run(ALL))
    agents = labeler(papers.open(key="id"), label="my topic")
    result = agents.run()
    assert accuracy(result) > 0.9 and dict(papers.run(ALL)) == before

    assert agents.write_back(result) == 60
    for key, node in result.labels.items():
        before[key] |= {
            "my topic_predicted": node["label"],
            "my topic_predicted_confidence": node["confidence"],
            "my topic_predicted_by": "evidence",
        }
    assert dict(papers.run(ALL)) == before
    assert labeler(papers.open(key="id"), label="my topic").run() == result
    with pytest.raises(InputError, match="earlier run's guesses"):
        labeler(papers.open(key="id"), label="my topic_predicted").run()


def write_back_until_killed(uri, auth):
    """Dies in the third batch, when its statement has run and is not yet committed."""
    store, batches = open_graph(uri, auth=auth, key="id"), []
    transaction = store.connection.transaction

    @contextmanager
    def fatal(**options):
        with transaction(**options) as run:
            yield run
            batches.extend([run] if options.get("write") else [])
            if len(batches) == 3:
                os.kill(os.getpid(), signal.SIGKILL)

    neo4j_store.WRITE_BATCH, store.connection.transaction = 10, fatal
    agents = labeler(store, label="my topic")
    agents.write_back(agents.run())


def test_a_write_back_that_is_killed_loses_nothing_and_a_rerun_completes_it(papers):
    before = dict(papers.run(ALL))
    process = multiprocessing.get_context("spawn").Process(
        target=write_back_until_killed, args=(papers.uri, papers.auth)
    )
    with papers.writing():
        process.start()
        process.join()
    assert process.exitcode == -signal.SIGKILL
    halfway = dict(papers.run(ALL))

    agents = labeler(papers.open(key="id"), label="my topic")
    assert agents.write_back(agents.run()) == 60
    after = dict(papers.run(ALL))
    written = [key for key in before if halfway[key] != before[key]]
    assert len(written) == 20 and all(halfway[key] == after[key] for key in written)
    assert all(before[key].items() <= after[key].items() for key in before)
    assert sum(len(after[key]) == len(before[key]) + 3 for key in before) == 60


def test_a_label_given_during_the_run_survives_and_the_next_run_uses_it(papers):
    agents = labeler(papers.open(key="id"), label="my topic")
    result = agents.run()
    papers.run("MATCH (n {id: 'n100'}) SET n.`my topic` = 'apple'")
    agents.write_back(result)
    assert dict(papers.run(ALL))["n100"]["my topic"] == "apple"
    assert result.labels.keys() - agents.run().labels.keys() == {"n100"}


def test_with_no_key_it_labels_and_refuses_to_write(papers):
    agents = labeler(papers.open(), label="my topic")
    result = agents.run()
    assert len(result.labels) == 60
    with pytest.raises(InputError, match="key"):
        agents.write_back(result)


def test_a_new_node_is_labelled_without_reading_the_graph_again(papers, monkeypatch):
    store, embeddings = papers.open(key="id"), WordEmbeddings()
    agents = labeler(store, label="my topic", embeddings=embeddings)
    agents.run()
    papers.run(
        """CREATE (new:Paper {id: 'new', text: 'w1 w2'}) WITH new
        MATCH (n) WHERE n.id IN ['n1', 'n4', 'n7'] CREATE (new)-[:CITES]->(n)"""
    )
    monkeypatch.delattr(type(store), "table")
    embeddings.embedded.clear()
    node = agents.label_node("new")
    assert node["label"] == "boat" and embeddings.embedded == ["w1 w2"]
    assert {peer["id"] for peer in node["examples"]["local"]} == {"n1", "n4", "n7"}
