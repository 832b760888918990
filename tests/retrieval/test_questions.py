import json

import pytest

from graph_agents import InputError
from graph_agents.llm.text import estimate_tokens


def names(result):
    return sorted(answer.name for answer in result.answers)


def triples(path):
    return [(hop.head, hop.relation, hop.tail) for hop in path]


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Who discovered penicillin?", ["Alexander Fleming"]),
        ("What did Ernest Rutherford discover?", ["atomic nucleus", "proton"]),
        ("Who was James Chadwick's advisor?", ["Ernest Rutherford"]),
        ("Who was advised by J. J. Thomson?", ["Ernest Rutherford"]),
        ("What is the country of the city where Lise Meitner was born?", ["Austria"]),
        ("In which country was Lise Meitner born?", ["Austria"]),
        ("Who is the spouse of Marie Curie's child?", ["Frédéric Joliot-Curie"]),
        ("Who was born in the same city as Niels Bohr?", ["Aage Bohr"]),
        ("Where was the advisor of the person who discovered the neutron born?", ["Brightwater"]),
        (
            "What is the country of the birthplace of James Chadwick's advisor's advisor?",
            ["United Kingdom"],
        ),
        ("Who was born in Warsaw or Vienna?", ["Lise Meitner", "Marie Curie"]),
        ("Who was born in Paris and won the Nobel Prize in Physics?", ["Pierre Curie"]),
    ],
)
def test_answers_with_no_labelled_questions(scientists, question, answers):
    result = scientists.search(question)
    assert (result.status, names(result), result.total) == ("ok", answers, len(answers))


def test_a_path_keeps_each_edge_in_its_stored_direction(scientists):
    result = scientists.search("Who was the advisor of the person who discovered the neutron?")
    assert triples(result.answers[0].paths[0]) == [
        ("James Chadwick", "discovered", "neutron"),
        ("James Chadwick", "advisor", "Ernest Rutherford"),
    ]
    assert "[1] James Chadwick discovered neutron. James Chadwick advisor Ernest" in result.context


def test_each_entity_of_an_intersection_gives_a_path(scientists):
    [answer] = scientists.search("Who was born in Paris and discovered radium?").answers
    assert [triples(path) for path in answer.paths] == [
        [("Pierre Curie", "born_in", "Paris")],
        [("Pierre Curie", "discovered", "radium")],
    ]


@pytest.mark.parametrize(
    ("question", "status"),
    [
        ("Where was Albert Einstein born?", "no_entity"),
        ("Where was Jacques Curie born?", "no_entity"),
        ("How are you today?", "no_entity"),
        ("", "no_entity"),
        ("?!", "no_entity"),
        ("What did Niels Bohr discover?", "no_path"),
        ("Who was born in Cairo and discovered radium?", "no_path"),
    ],
)
def test_refuses_what_the_graph_cannot_answer(scientists, question, status):
    result = scientists.search(question)
    assert (result.status, result.answers, result.total) == (status, [], 0)
    assert result.context.startswith("The graph holds no answer.")
    assert scientists.invoke(question) == []


def test_a_cut_list_still_gives_the_count(scientists):
    result = scientists.search("How many people won the Nobel Prize in Chemistry?", k=2)
    assert (len(result.answers), result.total, result.truncated) == (2, 6, False)
    assert result.context.startswith("6 answers: ")


def test_a_capped_hub_gives_a_lower_bound(scientists):
    result = scientists.search("Who won the Nobel Prize in Chemistry?", fan_out=3)
    assert (result.total, result.truncated) == (3, True)
    assert result.context.startswith("At least 3 answers")


def test_an_intersection_is_exact_beside_a_capped_hub(scientists):
    result = scientists.search(
        "Who was born in Cairo and won the Nobel Prize in Chemistry?", fan_out=2
    )
    assert (names(result), result.truncated) == (["Dorothy Hodgkin"], False)


def test_a_range_is_reported_with_the_values_to_apply_it(firms):
    question = "Which subsidiaries of companies that Halden Group acquired before 2020?"
    result = firms.search(question)
    assert (result.status, names(result)) == ("partial", ["Pulsefield", "Stentor Labs"])
    for text in (result.context, "\n".join(d.page_content for d in firms.invoke(question))):
        assert '"before 2020" was not applied' in text
        assert "Brightwell (year 2016)" in text
        assert "Corvane (year 2022)" in text


@pytest.mark.parametrize(
    ("question", "kind", "fact"),
    [
        ("Which is the oldest company that Halden Group acquired?", "superlative", "founded 1980"),
        ("Which companies acquired by Halden Group are not in the UK?", "negation", "country Peru"),
        ("Which companies acquired by Halden Group have founded > 2000?", "range", "founded 2012"),
    ],
)
def test_other_conditions_are_reported_too(firms, question, kind, fact):
    result = firms.search(question)
    assert (result.status, names(result)) == ("partial", ["Brightwell", "Corvane", "Southmark"])
    assert kind in result.notes[0]
    assert fact in result.context


def test_a_condition_word_inside_a_name_or_a_relation_is_none(untaught):
    retriever = untaught(
        [("The Last Days", "named_after", "Ann Best"), ("Ann Best", "first_name", "Annie")]
    )
    assert retriever.search("Who is The Last Days named after?").status == "ok"
    assert retriever.search("What is the first name of Ann Best?").status == "ok"


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("When was Corvane founded?", ["2012"]),
        ("Which companies are in the UK?", ["Brightwell", "Corvane"]),
        ("What is the price of the product made by Pulsefield?", ["120.5"]),
        ("Which companies are located in Bergen?", ["Halden Group"]),
        ("Who does Inès Møller report to?", ["Inès Møller"]),
        ("Where does Sam Reed work?", ["Brightwell", "Corvane"]),
    ],
)
def test_property_graphs(firms, question, answers):
    assert names(firms.search(question)) == answers


def test_node_states_drop_nodes_of_another_type(firms):
    question = "Which companies are located in Bergen?"
    assert names(firms.search(question, node_states=False)) == ["Halden Group", "Inès Møller"]


def test_parallel_edges_each_give_evidence(firms):
    [answer] = firms.search("Who works at Halden Group?").answers
    assert sorted(path[0].properties["role"] for path in answer.paths) == ["director", "engineer"]


def test_shortest_paths_are_an_option(scientists):
    question = "Who is the child of the spouse of Marie Curie?"
    assert len(scientists.search(question).answers[0].paths[0]) == 2
    assert triples(scientists.search(question, paths="shortest").answers[0].paths[0]) == [
        ("Marie Curie", "child", "Irène Joliot-Curie")
    ]


def test_the_cumulative_cut_off_keeps_a_share_of_the_probability(scientists):
    assert scientists.search("Who won the Nobel Prize in Chemistry?", cumulative=0.45).total == 3


@pytest.mark.parametrize("budget", [50, 120, 500])
def test_the_context_keeps_to_its_budget(scientists, budget):
    result = scientists.search(
        "Where were people in the field of physics born?", context_tokens=budget
    )
    assert result.answers[0].name in result.context
    assert estimate_tokens(result.context) <= budget


def test_a_result_is_plain_json(firms):
    result = firms.search("When was Inès Møller born?").to_dict()
    assert json.loads(json.dumps(result)) == result
    assert result["answers"][0]["name"] == "1970-03-01"


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("x" * 2001, {}),
        ("a " * 201, {}),
        (None, {}),
        ("Who?", {"max_hops": 5}),
        ("Who?", {"kk": 1}),
    ],
)
def test_input_past_a_limit_is_refused(scientists, question, options):
    with pytest.raises(InputError):
        scientists.search(question, **options)
