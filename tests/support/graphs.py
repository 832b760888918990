"""A small invented property graph, in NetworkX and in Neo4j."""

import datetime

import networkx as nx

from graph_agents.stores.cypher import quoted


def firms():
    graph = nx.MultiDiGraph()

    def add(label, key, **properties):
        graph.add_node(key, labels=[label], **{"tenant": "north", **properties})

    add("Company", "c1", name="Halden Group", aliases=["HG"], founded=1951, country="Norway")
    add("Company", "c2", name="Brightwell", founded=1999, country="UK", apiKey="sk-hidden")
    add("Company", "c3", name="Corvane", founded=2012, country="UK", embedding=[0.25, 0.5])
    add("Company", "c4", name="Pulsefield", founded=2015, country="Spain", about="long " * 200)
    add("Company", "c5", name="Stentor Labs", founded=2018, country="Chile")
    add("Company", "c6", name="Southmark", founded=1980, country="Peru", tenant="south")
    add("Person", "p1", name="Inès Møller", born=datetime.date(1970, 3, 1))
    add("Person", "p2", name="Sam Reed", born=datetime.date(1985, 7, 9))
    add("Person", "p3", name="Sam Reed", born=datetime.date(1990, 1, 2))
    add("Product", "d1", title="HeartLine", price=120.5)
    add("Product", "d2", title="AirScope", price=80.0)
    add("City", "t1", name="Bergen")
    for head, relation, tail, properties in [
        ("c1", "ACQUIRED", "c2", {"year": 2016}),
        ("c1", "ACQUIRED", "c3", {"year": 2022, "password": "hunter2"}),
        ("c1", "ACQUIRED", "c6", {"year": 2001}),
        ("c4", "SUBSIDIARY_OF", "c2", {}),
        ("c5", "SUBSIDIARY_OF", "c3", {}),
        ("c4", "MAKES", "d1", {}),
        ("c5", "MAKES", "d2", {}),
        ("p1", "WORKS_AT", "c1", {"role": "engineer"}),
        ("p1", "WORKS_AT", "c1", {"role": "director"}),
        ("p2", "WORKS_AT", "c2", {}),
        ("p3", "WORKS_AT", "c3", {}),
        ("p1", "REPORTS_TO", "p1", {}),
        ("p2", "REPORTS_TO", "p1", {}),
        ("p1", "LOCATED_IN", "t1", {}),
        ("c1", "LOCATED_IN", "t1", {}),
    ]:
        graph.add_edge(head, tail, relation=relation, **properties)
    return graph


def write(graph, database):
    """Write a NetworkX graph as a user's own database would hold it, keyed by `uid`."""
    for key, data in graph.nodes(data=True):
        properties = {name: value for name, value in data.items() if name != "labels"}
        labels = "".join(f":{quoted(label)}" for label in data["labels"])
        database.run(f"CREATE (n{labels}) SET n = $p, n.uid = $key", p=properties, key=key)
    for head, tail, data in graph.edges(data=True):
        database.run(
            f"""MATCH (a {{uid: $head}}), (b {{uid: $tail}})
            CREATE (a)-[r:{quoted(data["relation"])}]->(b) SET r = $p""",
            head=head,
            tail=tail,
            p={name: value for name, value in data.items() if name != "relation"},
        )
