import pytest

from graph_agents import GraphRetriever
from graph_agents.retrieval.scorer import PRETRAINED

OWNED = [
    *("AC/DC", "C++", "C", "C#", "Portland OR", "Portland", "tb-404", "Who", "The Owner", "It"),
    *("São Tomé Café", "Zürich Straße", "東京タワー", "Harbour Lights Inn", "Order 1043", "Yes!"),
]


@pytest.fixture(scope="module")
def retriever():
    triples = [(name, "owner", f"Holder {i}") for i, name in enumerate(OWNED)]
    return GraphRetriever.from_graph(triples, scorer=PRETRAINED)


@pytest.mark.parametrize(
    ("question", "name"),
    [
        *((f"Who is the owner of {name}?", name) for name in OWNED),
        ("who is the owner of sao tome cafe", "São Tomé Café"),
        ("WHO IS THE OWNER OF ZURICH STRASSE", "Zürich Straße"),
        ("Who is the owner of ACDC?", "AC/DC"),
        ("Who is the owner of HarbourLightsInn?", "Harbour Lights Inn"),
        ("Who is the owner of Harbuor Lights Inn?", "Harbour Lights Inn"),
        ("Who is Harbour Lights Inn's owner?", "Harbour Lights Inn"),
        ("東京タワーのowner?", "東京タワー"),
    ],
)
def test_links_the_right_node(retriever, question, name):
    result = retriever.search(question)
    assert [entity.name for entity in result.entities] == [name]
    assert result.answers[0].name == f"Holder {OWNED.index(name)}"


@pytest.mark.parametrize("name", ["Order 1044", "Portland Cement Works", "Velmora Kasprin"])
def test_a_name_the_graph_lacks_is_not_taken_for_another(retriever, name):
    result = retriever.search(f"Who is the owner of {name}?")
    assert result.status == "no_entity"
    assert name.split()[-1] in result.context


def test_part_of_a_name_is_a_guess_and_says_so(scientists):
    result = scientists.search("Where was Chadwick born?")
    assert (result.status, result.answers[0].name) == ("partial", "Bollington")
    assert "this is about James Chadwick" in result.context


def test_a_corrected_spelling_is_shown(scientists):
    result = scientists.search("Where was Lisa Meitner born?")
    assert (result.status, result.answers[0].name) == ("ok", "Vienna")
    assert 'no "Lisa Meitner"; this is about Lise Meitner' in result.context


def test_namesakes_stay_apart_and_aliases_link(firms):
    assert [e.key for e in firms.search("Where does Sam Reed work?").entities] == ["p2", "p3"]
    assert [e.key for e in firms.search("When was HG founded?").entities] == ["c1"]


@pytest.mark.parametrize("question", ["Where does Sam Reed work?", "Where does he work?"])
def test_callers_may_pass_entities(firms, question):
    assert [a.name for a in firms.search(question, entities=["p3"]).answers] == ["Corvane"]
    assert firms.search(question, entities=["nobody"]).status == "no_entity"
