"""The retriever on a real Neo4j."""

import random

import pytest
from neo4j import Transaction

from graph_agents import SAMPLE_GRAPH, load_graph
from tests.support import graphs

FIRM_QUESTIONS = [
    "Which subsidiaries of companies that Halden Group acquired before 2020?",
    "Which companies are in the UK?",
    "Which companies are located in Bergen?",
    "When was Inès Møller born?",
    "Where does Sam Reed work?",
    "What is the apiKey of Brightwell?",
    "When was Corvame founded?",
]


def names(result):
    return [answer.name for answer in result.answers]


def evidence(result):
    answers = [(a.key, sorted(map(repr, a.paths))) for a in result.answers]
    return result.status, result.entities, answers, result.total


def contents(database):
    return [
        database.run("MATCH (n) RETURN elementId(n), labels(n), properties(n) ORDER BY 1"),
        database.run("MATCH ()-[r]->() RETURN elementId(r), type(r), properties(r)"),
        database.run("SHOW INDEXES YIELD name, labelsOrTypes, properties"),
        database.run("CALL db.propertyKeys()"),
    ]


def test_both_stores_agree_and_reading_writes_nothing(neo4j, untaught):
    graphs.write(graphs.firms(), neo4j)
    neo4j.run("MATCH (n) SET n.id = n.uid REMOVE n.uid")
    before = contents(neo4j)
    live, memory = untaught(neo4j.open(key="id")), untaught(graphs.firms())
    for question in FIRM_QUESTIONS:
        result = live.search(question)
        assert evidence(result) == evidence(memory.search(question))
        assert not any(secret in str(result) for secret in ("sk-hidden", "hunter2", "0.25, 0.5"))
    assert contents(neo4j) == before


@pytest.mark.parametrize("seed", range(2))
def test_every_path_exists_and_joins_an_entity_to_its_answer(neo4j, untaught, seed):
    rng = random.Random(seed)
    people, roles = [f"Vex{c} Tor{c}" for c in "abcdefghijklmn"], ["mentor", "friend", "rival"]
    triples = {(rng.choice(people), rng.choice(roles), rng.choice(people)) for _ in range(45)}
    load_graph(sorted(triples), neo4j.uri, auth=neo4j.auth)
    chains = [" of the ".join(rng.choices(roles, k=rng.randint(1, 4))) for _ in range(40)]
    questions = [f"Who is the {chain} of {rng.choice(people)}?" for chain in chains]
    results = untaught(sorted(triples)).search_many(questions)
    live = untaught(neo4j.open()).search_many(questions)
    assert [evidence(r)[2:] for r in live] == [evidence(r)[2:] for r in results]
    assert sum(bool(result.answers) for result in results) > 10
    for result in results:
        for answer in result.answers + result.alternatives:
            assert answer.paths
            for path in answer.paths:
                at = result.entities[0].name
                for hop in path:
                    assert (hop.head, hop.relation, hop.tail) in triples
                    start, end = (hop.head, hop.tail) if hop.forward else (hop.tail, hop.head)
                    assert start == at
                    at = end
                assert at == answer.name


def test_a_write_is_seen_by_the_next_question(neo4j, untaught):
    load_graph(SAMPLE_GRAPH, neo4j.uri, auth=neo4j.auth)
    retriever = untaught(neo4j.open())
    assert retriever.search("Who founded Trelwick Mills?").status == "no_entity"
    neo4j.run(
        """MATCH (p {name: 'Otto Hahn'})
        CREATE (:Firm {title: 'Trelwick Mills', revenue: 12})-[:FOUNDED_BY]->(p)"""
    )
    assert names(retriever.search("Where was the founder of Trelwick Mills born?")) == ["Frankfurt"]
    assert names(retriever.search("What is the revenue of Trelwick Mills?")) == ["12"]

    neo4j.run("MATCH (n:Firm) SET n.county = 'Kerrowdale'")
    assert names(retriever.search("Which firms are in Kerrowdale?")) == ["Trelwick Mills"]

    assert retriever.search("Who founded Trelwik Mills?").status == "no_entity"
    retriever.refresh()
    assert names(retriever.search("Who founded Trelwik Mills?")) == ["Otto Hahn"]

    neo4j.run("MATCH ({name: 'Marie Curie'})-[r]->({name: 'radium'}) DELETE r")
    assert names(retriever.search("Who discovered radium?")) == ["Pierre Curie"]
    neo4j.run("MATCH (n:Firm) DETACH DELETE n")
    assert retriever.search("Who founded Trelwick Mills?").status == "no_entity"


def test_a_full_text_index_links_new_names_and_takes_no_syntax(neo4j, untaught):
    load_graph(SAMPLE_GRAPH, neo4j.uri, auth=neo4j.auth)
    neo4j.run("CREATE FULLTEXT INDEX names FOR (n:Entity) ON EACH [n.name]")
    neo4j.run("CALL db.awaitIndexes()")
    retriever = untaught(neo4j.open())
    neo4j.run(
        """MATCH (c {name: 'Vienna'})
        CREATE (:Entity {id: 'n', name: 'Erwin Schrodinger'})-[:born_in]->(c)"""
    )
    assert names(retriever.search("Where was Erwin Schrodinjer born?")) == ["Vienna"]
    for name in ("AC/DC", "Quux OR NOT", 'Zzz" AND (name:*', "tb- Qq\\"):
        assert retriever.search(f"Where was {name} born?").status == "no_entity"


def test_nodes_without_names_are_passed_through(neo4j, untaught):
    neo4j.run(
        """UNWIND [['Ada Quill', 'Teapot'], ['Bo Marsh', 'Kettle']] AS row
        CREATE (:Customer {name: row[0]})-[:PLACED]->(:Order)
            -[:CONTAINS]->(:Product {name: row[1]})"""
    )
    result = untaught(neo4j.open()).search("Which products did Ada Quill order?")
    assert names(result) == ["Teapot"]
    assert result.answers[0].paths[0][0].tail.startswith("Order #")


def test_a_rare_edge_beside_a_hub_is_found(neo4j, untaught):
    neo4j.run(
        """CREATE (h:Account {name: 'Big Star'})-[:MANAGER]->(:Account {name: 'Quiet Agent'})
        WITH h UNWIND range(1, 50000) AS i CREATE (:Account {name: 'fan' + i})-[:FOLLOWS]->(h)"""
    )
    retriever = untaught(neo4j.open())
    rare = retriever.search("Who is the manager of Big Star?")
    assert (names(rare), rare.truncated) == (["Quiet Agent"], False)
    crowd = retriever.search("Who follows Big Star?")
    assert (crowd.total, crowd.truncated) == (2000, True)


def test_no_question_scans_an_indexed_graph(neo4j, untaught, monkeypatch):
    load_graph(SAMPLE_GRAPH, neo4j.uri, auth=neo4j.auth)
    neo4j.run("MATCH (n)-[:born_in]->() SET n:Person")  # found through the index on Entity
    retriever = untaught(neo4j.open())
    retriever.search("Who discovered radium?")  # the first question samples each relation
    asked, run = [], Transaction.run
    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "run", lambda *call: asked.append(call[1:]) or run(*call))
        assert names(retriever.search("Where was the child of Niels Bohr born?")) == ["Copenhagen"]

    def operators(plan):
        return {plan["operatorType"]}.union(*map(operators, plan.get("children", [])))

    profiles = [neo4j.driver.execute_query(f"PROFILE {q}", p).summary.profile for q, p in asked]
    used = " ".join(set().union(*map(operators, profiles)))
    assert "NodeIndexSeek" in used
    assert "Scan" not in used

    neo4j.run("MATCH (c {name: 'Vienna'}) CREATE (:Person {name: 'Karl Newman'})-[:born_in]->(c)")
    assert names(retriever.search("Where was Karl Newman born?")) == ["Vienna"]
