"""What only Neo4j does: loading, writing, lent drivers, and failing."""

import logging
import signal
import socket
import traceback

import pytest

from graph_agents import InputError, StoreError, load_graph, open_graph
from graph_agents.stores.protocol import Relation, Step
from tests.support import graphs


def counts(database):
    return database.run("RETURN COUNT { () }, COUNT { ()-->() }")[0]


@pytest.mark.parametrize(
    "write", ["MATCH (n:A) SET n.seen = true", "CREATE INDEX FOR (n:A) ON (n.name)"]
)
def test_the_suite_notices_a_write_that_nobody_asked_for(neo4j, write):
    neo4j.run("CREATE (:A {name: 'a'})")
    with neo4j.writing():  # so that the fixture's own check, at the end, passes
        assert neo4j.open().names(10) == ["a"]
        neo4j.check_unchanged()
        neo4j.driver.execute_query(write)
        with pytest.raises(AssertionError, match="written to while reading"):
            neo4j.check_unchanged()


def test_loading_twice_adds_nothing_and_keeps_parallel_edges(neo4j):
    graph = graphs.firms()
    for _ in range(2):
        assert load_graph(graph, neo4j.uri, auth=neo4j.auth) == (12, 15)
        assert counts(neo4j) == [12, 15]
    assert neo4j.run("MATCH (n:Company {id: 'c1'}) RETURN n.name") == [["Halden Group"]]


def test_a_name_neo4j_cannot_store_stops_a_load_before_it_writes(neo4j):
    with pytest.raises(InputError, match="cannot store"):
        load_graph([("a", "fine", "b"), ("b", "nul\0", "c")], neo4j.uri, auth=neo4j.auth)
    assert counts(neo4j) == [0, 0]


def test_writing_needs_a_lasting_key(neo4j):
    neo4j.run("CREATE (:Page {n: 7, old: 1}), (:Page {n: 8})")
    with pytest.raises(InputError, match="lasting key"):
        neo4j.open().write({"7": {"guess": "a"}})
    neo4j.run("CREATE CONSTRAINT FOR (p:Page) REQUIRE p.n IS UNIQUE")
    with neo4j.writing():
        assert neo4j.open().write({"7": {"guess": "a", "old": None}, "007": {"guess": "b"}}) == 1
    rows = neo4j.run("MATCH (p:Page) RETURN properties(p) ORDER BY p.n")
    assert rows == [[{"n": 7, "guess": "a"}], [{"n": 8}]]


def test_a_key_that_repeats_is_refused(neo4j):
    neo4j.run("CREATE (:A {k: 1}), (:B {k: 1})")
    with pytest.raises(InputError, match="Several nodes"):
        neo4j.open(key="k").table([])


def test_a_lent_driver_stays_open(neo4j):
    neo4j.run("CREATE (:A {name: 'a'})")
    open_graph(neo4j.driver).close()
    assert counts(neo4j) == [1, 0]


def test_the_routing_scheme_and_credentials_in_the_uri_work(neo4j):
    neo4j.run("CREATE (:A {name: 'a'})")
    store = open_graph(neo4j.uri.replace("bolt://", "neo4j://{}:{}@".format(*neo4j.auth)))
    assert store.names(10) == ["a"]
    assert neo4j.auth[1] not in repr(store) + store.identity
    store.close()


def test_a_missing_index_is_named(neo4j, caplog):
    neo4j.run("UNWIND range(1, 10000) AS i CREATE (:`Big One` {name: 'n' + i})")
    with caplog.at_level(logging.WARNING):
        neo4j.open().names(10)
        neo4j.run(caplog.messages[0].partition("To avoid it: ")[2])
        neo4j.run("CALL db.awaitIndexes()")
        neo4j.open().names(10)
    assert len(caplog.messages) == 1


def test_no_error_shows_the_password(neo4j, caplog):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        closed = unused.getsockname()[1]
    password = "s3cr3t-" + "word"
    for address, message in [
        (neo4j.uri.replace("//", f"//neo4j:{password}@"), "refused the user name or password"),
        (f"bolt://neo4j:{password}@127.0.0.1:{closed}", "Cannot reach"),
        (f"http://neo4j:{password}@127.0.0.1:{closed}", "not a Neo4j URI"),
        (f"bolt://neo4j:{password}/x#@127.0.0.1:{closed}", "Cannot reach"),
    ]:
        with caplog.at_level(logging.DEBUG), pytest.raises((StoreError, InputError)) as caught:
            open_graph(address)
        assert message in str(caught.value)
        assert password not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_an_outage_in_mid_query_is_an_error_and_the_store_recovers(neo4j):
    graphs.write(graphs.firms(), neo4j)
    store, server = neo4j.open(), neo4j.server

    def acquired(outage=lambda: None):
        with store.read() as view:
            seeds = view.find(["HG"])["HG"]
            outage()
            return len(view.follow(seeds, Step(Relation("ACQUIRED")), 10).target)

    try:
        with pytest.raises(StoreError, match="Cannot reach"):
            acquired(lambda: server.process.send_signal(signal.SIGSTOP))
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert acquired() == 3
    try:
        with pytest.raises(StoreError):
            acquired(server.stop)
    finally:
        server.start()
    assert acquired() == 3
