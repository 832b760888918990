from types import SimpleNamespace

import pytest

from graph_agents import GraphRetriever
from graph_agents.retrieval.direction import stated_steps
from graph_agents.retrieval.words import FOCUS, OTHER

ALONG, AGAINST = {0}, {1}


@pytest.mark.parametrize(
    ("name", "question", "steps"),
    [
        ("REPORTS_TO", "who does X report to", ALONG),
        ("REPORTS_TO", "who reports to X", AGAINST),
        ("REPORTS_TO", "who reports to the person that X reports to", ALONG | AGAINST),
        ("REPORTS_TO", "who are X 's direct reports", AGAINST),
        ("DEPENDS_ON", "what is depended on by X", ALONG),
        ("DEPENDS_ON", "which services that own X depend on Y", set()),
        ("cites", "which papers cite X", AGAINST),
        ("cites", "what does X cite", ALONG),
        ("cites", "what is cited by X", ALONG),
        ("cites", "what is X cited by", AGAINST),
        ("ACQUIRED", "when was X acquired", AGAINST),
        ("MANAGED_BY", "who manages X", ALONG),
        ("MANAGED_BY", "who is managed by X", AGAINST),
        ("MANAGED_BY", "whom does X manage", AGAINST),
        ("IS_PART_OF", "what is X part of", ALONG),
        ("IS_PART_OF", "what are the parts of X", AGAINST),
        ("parents", "who are the parents of X", set()),
        ("parents", "which parents does X have", set()),
    ],
)
def test_word_order_states_a_direction(name, question, steps):
    schema = SimpleNamespace(texts=[name], has_opposite=[True, True])
    words = [{"X": FOCUS, "Y": OTHER}.get(word, word) for word in question.split()]
    assert stated_steps(schema, words) == steps


@pytest.fixture(scope="module")
def office():
    staff = ["Ada Lund", "Ben Osei", "Cleo Marsh", "Dev Rao"]
    triples = [(name, "reports_to", "Mia Holt") for name in staff]
    triples += [("Mia Holt", "reports_to", "Omar Diaz"), ("Ada Lund", "spouse", "Tom Lund")]
    return GraphRetriever.from_graph(triples)


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("Who does Mia Holt report to?", ["Omar Diaz"]),
        ("Who reports to Omar Diaz?", ["Mia Holt"]),
        ("Who reports to Ben Osei?", []),
        ("Who does Omar Diaz report to?", []),
        ("Who is the spouse of Tom Lund?", ["Ada Lund"]),
    ],
)
def test_only_a_mutual_relation_is_answered_the_other_way_round(office, question, answers):
    assert [answer.name for answer in office.search(question).answers] == answers
