import numpy as np
import pytest

from graph_agents.evaluation.router_curves import (
    Bootstrap,
    Played,
    cost_to_keep,
    interval,
    peak_score,
)


@pytest.mark.parametrize(
    ("scores", "costs", "expected"),
    [
        ([0.8, 0.6], [1.2, 0.4], 0.44),
        ([0.8, 0.64], [1.2, 0.2], 0.35),
        ([0.8, 0.75], [1, 0.5], 0.25),
        ([0.4, 0.4], [0, 0], 0.8),
    ],
)
def test_cost_to_keep_mixes_the_points_on_either_side(scores, costs, expected):
    best_score, best_cost = np.array([[0.8]]), np.array([[2.0]])
    found = cost_to_keep(0.9)(np.array([scores]), np.array([costs]), best_score, best_cost)
    assert found == pytest.approx(expected)


def test_intervals_are_paired():
    scores = np.random.default_rng(0).random((100, 1))
    one, better = Played(scores, scores), Played(scores + 0.01, scores)
    first, second = (Bootstrap(one).samples(peak_score, [run]) for run in (one, better))
    assert interval(first)["high"] - interval(first)["low"] > 0.05
    assert interval(second - first)["low"] == pytest.approx(0.01)
