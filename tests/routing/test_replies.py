import numpy as np
import pytest

from graph_agents.routing.replies import final_answer, number_recorded, number_replies, same_answer

PROSE = "There are many ways to look at this, and each of them has something to be said for it."


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Nine times two.\nFinal answer: $18.00", "18"),
        ("**Final Answer:** 1,200 apples", "1200"),
        ("So the answer is (d).", "d"),
        ("The answer is no, because he plays in Italy.", "no"),
        ("Final answer: Who is he?\nThe answer is Paris. Hope that helps!", "paris"),
        (
            r"We get $\boxed{\frac{1}{2}}$ after a great deal of very long and dull work.",
            r"\frac{1}{2}",
        ),
        ("<think>The answer is 3</think>Final answer: 4", "4"),
        ("The answer is 3</think>4", "4"),
        ("<think>The answer is 3", None),
        ("100", "100"),
        (PROSE, None),
        ("", None),
    ],
)
def test_final_answer(reply, expected):
    assert final_answer(reply) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("5 million", "5 billion"),
        ("2x", "2y"),
        ("-3", "3"),
        ("aBc", "abC"),
        ("A cat", "A dog"),
        (PROSE, PROSE),
    ],
)
def test_these_do_not_agree(one, other):
    assert not same_answer(one, other)


def test_recorded_blanks_agree_with_nothing_and_live_prose_cannot_be_compared():
    assert number_recorded(["7", None, "7.0", None, "8"], None).tolist() == [0, -1, 0, -1, 4]
    assert np.isnan(number_replies(["7", PROSE], None)).tolist() == [False, True]


def test_a_users_comparison_groups_replies():
    assert number_replies(["ab", "c", "de"], lambda a, b: len(a) == len(b)).tolist() == [0, 1, 0]
