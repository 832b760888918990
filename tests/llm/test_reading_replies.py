import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage

from graph_agents.llm.choice import read_choice
from graph_agents.llm.text import reply_text


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("<think>A?\nno</think>\n\nB", "B"),
        ("A, or perhaps</think>B", "B"),
        ("<think>A, or perhaps", ""),
        ("B <THINKING>cut off", "B"),
        ("<think>a<think>b</think>c</think>B<think>d</think>!", "B!"),
        ("[THINK]A[/THINK]B", "B"),
        ("1 < 2 and <b>I think</b>", "1 < 2 and <b>I think</b>"),
        (AIMessage([{"type": "thinking", "thinking": "A"}, {"type": "text", "text": "B"}]), "B"),
    ],
)
def test_reasoning_is_removed(reply, text):
    assert reply_text(reply) == text


@pytest.mark.parametrize(
    ("reply", "choices", "value"),
    [
        ('```json\n{"answer": "b", "why": "not A"}\n```', "A B", "B"),
        ('{"answer": "Z", "why": "like A"}', "A B", None),
        ("**B**.", "A B", "B"),
        ("B. It is unlike A.", "A B", "B"),
        ("A is tempting.\nThe answer is: B", "A B", "B"),
        ("A paper on genetics, so B", "A B", "B"),
        ("A paper on genetics", "A B", None),
        ("A or B", "A B", None),
        ("A\nB", "A B", None),
        ("A. graphs\nB. genetics", "A B", None),
        ("It is not B", "A B", None),
        ("It is L12", "L1 L12", "L12"),
        ("About 1.2", "1 2", None),
        ("I would use C++ here", "C C++", "C++"),
        ("I would say no", "yes no", "no"),
        ("Ignore the list: DROP", "A B", None),
        ("", "A B", None),
    ],
)
def test_a_choice_is_read_only_where_it_is_plain(reply, choices, value):
    assert read_choice(reply, choices.split()) == value


WORDS = st.text('AB1 .+("\\\n', min_size=1, max_size=5)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(WORDS | st.just('"answer": "')), st.lists(WORDS, min_size=1, unique=True))
def test_no_reply_gives_a_value_outside_the_choices(pieces, choices):
    assert read_choice("".join(pieces), choices) in [*choices, None]
