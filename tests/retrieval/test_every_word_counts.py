"""Words that are easy to pass over: an implied hop, an everyday value, the end of a name."""

import networkx as nx
import pytest

from graph_agents import GraphRetriever
from tests.support import graphs


def service_desk():
    graph = nx.MultiDiGraph()

    def add(label, name, **properties):
        graph.add_node(name, labels=[label], name=name, type=label, **properties)

    for service, team, customer in [
        ("Paygate", "Platform", "Fjord Travel"),
        ("Mailer", "Messaging", "Cobalt Bank"),
    ]:
        add("Service", service, domain=team)
        add("Team", f"{team} Team")
        add("Customer", customer)
        graph.add_edge(f"{team} Team", service, relation="OWNS")
        graph.add_edge(customer, service, relation="SUBSCRIBES_TO")
    for name, service, status in [
        ("INC-11", "Paygate", "Open"),
        ("INC-12", "Paygate", "Closed"),
        ("INC-13", "Mailer", "Closed"),
    ]:
        add("Incident", name, status=status)
        graph.add_edge(name, service, relation="AFFECTS")
    return graph


CASES = [
    ("Which customers are impacted by INC-11?", ["Fjord Travel"]),
    ("Which incidents affect Paygate?", ["INC-11", "INC-12"]),
    ("Which open incidents affect Paygate?", ["INC-11"]),
    ("Which incidents that affect Paygate are still open?", ["INC-11"]),
    ("Which teams own the services that Cobalt Bank subscribes to?", ["Messaging Team"]),
]


@pytest.fixture(scope="module")
def desk():
    return GraphRetriever.from_graph(service_desk())


@pytest.mark.parametrize(("question", "answers"), CASES)
def test_answers_meet_the_whole_question(desk, question, answers):
    result = desk.search(question)
    assert (sorted(answer.name for answer in result.answers), result.status) == (answers, "ok")


def test_an_everyday_value_that_nothing_has_is_not_dropped_silently(desk):
    assert desk.search("Which open incidents affect Mailer?").status in ("no_path", "partial")


def test_a_value_counts_in_a_graph_without_labels(untaught):
    triples = [("Vale", "status", "open"), ("Brook", "status", "closed")]
    triples += [("Ana Reyes", "owns", name) for name in ("Vale", "Brook")]
    result = untaught(triples).search("What does Ana Reyes own whose status is open?")
    assert [answer.name for answer in result.answers] == ["Vale"]


def test_the_longer_of_two_names_is_meant(desk):
    result = desk.search("What does the Platform team own?")
    assert [entity.name for entity in result.entities] == ["Platform Team"]


def test_the_same_on_neo4j(neo4j):
    graphs.write(service_desk(), neo4j)
    retriever = GraphRetriever.from_graph(neo4j.open(key="uid"))
    for question, answers in CASES:
        assert sorted(answer.name for answer in retriever.search(question).answers) == answers
