"""One suite that every store passes."""

import networkx as nx
import pytest

from graph_agents import open_graph
from graph_agents.errors import InputError
from graph_agents.stores.protocol import Node, Relation, Step
from tests.support import graphs

ACQUIRED = Step(Relation("ACQUIRED"))
COUNTRY = Step(Relation("country", "Company"))


@pytest.fixture(params=["memory", "neo4j"])
def opened(request):
    def opened(graph=None, **options):
        graph = graph or graphs.firms()
        if request.param == "memory":
            return open_graph(graph, **options)
        database = request.getfixturevalue("neo4j")
        database.clear()
        graphs.write(graph, database)
        return database.open(key="uid", **options)

    return opened


def reach(view, name, step, limit=100):
    edges = view.follow(view.find([name], values=True)[name], step, limit)
    return sorted(node.name for node in view.nodes(edges.target))


def test_finds_nodes_by_name_alias_and_key(opened):
    with opened().read() as view:
        found = view.find(["HG", "HeartLine", "Sam Reed", "UK", "halden group"])
        assert set(found) == {"HG", "HeartLine", "Sam Reed"}
        assert view.nodes(found["HG"]) == [Node("c1", "Halden Group", ("Company",))]
        assert sorted(node.key for node in view.nodes(found["Sam Reed"])) == ["p2", "p3"]
        assert view.find_keys(["c1", "c9"]) == {"c1": found["HG"]}


def test_follows_edges_both_ways_and_self_loops(opened):
    with opened().read() as view:
        assert reach(view, "HG", ACQUIRED) == ["Brightwell", "Corvane", "Southmark"]
        assert reach(view, "Corvane", ACQUIRED.reversed()) == ["Halden Group"]
        assert reach(view, "Corvane", ACQUIRED) == []
        assert reach(view, "Inès Møller", Step(Relation("REPORTS_TO"))) == ["Inès Møller"]
        assert reach(view, "HG", Step(Relation("UNKNOWN"))) == []


def test_parallel_edges_keep_their_own_properties(opened):
    with opened().read() as view:
        edges = view.follow(view.find_keys(["p1"])["p1"], Step(Relation("WORKS_AT")), 10)
        roles = sorted(view.edge_properties(edge)["role"] for edge in edges.ids)
        assert roles == ["director", "engineer"]


def test_properties_are_steps_to_and_from_values(opened):
    with opened().read() as view:
        assert reach(view, "Corvane", COUNTRY) == ["UK"]
        assert reach(view, "UK", COUNTRY.reversed()) == ["Brightwell", "Corvane"]
        assert reach(view, "1999", Step(Relation("founded", "Company"), False)) == ["Brightwell"]
        assert reach(view, "Inès Møller", Step(Relation("born", "Person"))) == ["1970-03-01"]
        assert reach(view, "120.5", Step(Relation("price", "Product"), False)) == ["HeartLine"]


def test_lists_the_steps_at_a_node(opened):
    with opened().read() as view:
        [steps] = view.steps_at(view.find(["Corvane"])["Corvane"])
        assert {ACQUIRED.reversed(), COUNTRY} <= steps
        assert ACQUIRED not in steps


def test_a_cut_is_reported_and_falls_on_the_hub(opened):
    graph = nx.MultiDiGraph()
    for name in ["hub", "quiet", *map(str, range(9))]:
        graph.add_node(name, labels=["N"], name=name)
    graph.add_edges_from([("hub", str(i)) for i in range(8)] + [("quiet", "8")], relation="R")
    with opened(graph).read() as view:
        found = view.find(["hub", "quiet"])
        edges = view.follow(found["hub"] + found["quiet"], Step(Relation("R")), 3)
        assert edges.truncated
        assert len(edges.target) == 3
        assert "8" in [node.name for node in view.nodes(edges.target)]
        assert not view.follow(found["hub"], Step(Relation("R")), 8).truncated


def test_secrets_vectors_and_blobs_are_not_facts(opened):
    store = opened()
    assert not {"apiKey", "embedding"} & set(store.exposed()["properties"])
    assert "sk-hidden" not in store.names(1000)
    with store.read() as view:
        assert not {"apiKey", "embedding", "about"} & {r.name for r in view.relations()}
        edges = view.follow(view.find(["Corvane"])["Corvane"], ACQUIRED.reversed(), 10)
        assert view.edge_properties(edges.ids[0]) == {"year": "2022"}
        assert view.texts(view.find(["Pulsefield"])["Pulsefield"], "about") == ["long " * 200]


def test_a_named_secret_is_read(opened):
    with opened(properties=["name", "apiKey"]).read() as view:
        assert reach(view, "Brightwell", Step(Relation("apiKey", "Company"))) == ["sk-hidden"]
        assert reach(view, "Brightwell", COUNTRY) == []


@pytest.mark.parametrize(
    "options",
    [
        {"hide": ["Person", "MAKES", "country"]},
        {
            "labels": ["Company", "Product", "City"],
            "relations": ["ACQUIRED", "LOCATED_IN"],
            "properties": ["name", "title"],
        },
    ],
)
def test_nothing_excluded_is_read(opened, options):
    store = opened(**options)
    assert not {"Sam Reed", "UK"} & set(store.names(1000))
    table = store.table(["country"])
    assert "p1" not in table.keys
    assert "MAKES" not in table.relations
    assert set(table.columns["country"]) == {None}
    with store.read() as view:
        assert view.find(["Sam Reed", "UK"], values=True) == {}
        assert view.find_keys(["p1"]) == {}
        assert reach(view, "Bergen", Step(Relation("LOCATED_IN"), False)) == ["Halden Group"]
        assert reach(view, "Pulsefield", Step(Relation("MAKES"))) == []


def test_a_filter_keeps_a_view_inside_one_tenant(opened):
    store = opened()
    with store.read({"tenant": "north"}) as view:
        assert reach(view, "HG", ACQUIRED) == ["Brightwell", "Corvane"]
        assert view.find(["Southmark", "Peru"], values=True) == {}
        assert view.find_keys(["c6"]) == {}
    with store.read({"misspelt": "north"}) as view:
        assert view.find(["HG"]) == {}


def test_samples_real_edges(opened):
    with opened().read() as view:
        edges = view.sample(Relation("MAKES"), 10)
        pairs = zip(view.nodes(edges.source), view.nodes(edges.target), strict=True)
        assert sorted((a.key, b.key) for a, b in pairs) == [("c4", "d1"), ("c5", "d2")]
        assert len(view.sample(COUNTRY.relation, 2).target) == 2


def test_table_holds_every_node_and_edge(opened):
    graph = graphs.firms()
    table = opened().table(["founded", "about"])
    assert dict(zip(table.keys, table.columns["founded"], strict=True))["c2"] == "1999"
    assert "long " * 200 in table.columns["about"]
    assert dict(zip(table.keys, table.kinds, strict=True))["p1"] == ("Person",)
    edges = zip(table.source, table.target, table.relation, strict=True)
    assert sorted(
        (table.keys[s], table.keys[t], table.relations[r]) for s, t, r in edges
    ) == sorted(graph.edges(data="relation"))


@pytest.mark.parametrize(
    "odd", ["two words", "back`tick", "\\u0060) DELETE n //", "公司", "a\\b'\""]
)
def test_any_identifier_is_only_a_name(opened, odd):
    graph = nx.MultiDiGraph()
    graph.add_node("a", labels=[odd], name=odd, **{odd: "x"})
    graph.add_node("b", labels=[odd], name="other")
    graph.add_edge("a", "b", relation=odd)
    store = opened(graph)
    assert store.exposed()["labels"] == store.exposed()["relations"] == [odd]
    with store.read() as view:
        assert reach(view, odd, Step(Relation(odd))) == ["other"]
        assert reach(view, odd, Step(Relation(odd, odd))) == ["x"]


def test_a_graph_with_nothing_to_read_is_refused(opened):
    with pytest.raises(InputError, match="empty"):
        opened(labels=["Nothing"])
