import numpy as np
import pytest

from graph_agents.routing.memory import agreement
from graph_agents.routing.memory.neighbours import Neighbours
from graph_agents.routing.memory.regression import Ridge
from graph_agents.routing.memory.space import SHAPE_SIZE, Space


def ridge_on(features):
    return Ridge(features.astype("f"), np.eye(features.shape[1], dtype="f"))


def test_left_out_predictions_cannot_fit_noise():
    random = np.random.default_rng(0)
    features, noise = random.normal(size=(120, 100)), random.random((120, 3), "f")
    _, left_out = ridge_on(features).fit_table(noise, 0.5)
    assert np.mean((left_out - noise) ** 2) > 0.95 * noise.var()


def test_a_model_that_met_mostly_easy_queries_does_not_look_stronger():
    random = np.random.default_rng(0)
    easy = random.random(4000) < 0.5
    scores = np.tile(np.where(easy, 0.9, 0.3)[:, None], 2).astype("f")
    met_first = random.random(4000) < np.where(easy, 0.8, 0.2)
    scores[~met_first, 0] = scores[met_first, 1] = np.nan
    table, _ = ridge_on(easy[:, None] * 1.0).fit_table(scores, 0.5)
    assert table.predict(np.array([[0.0], [1.0]])) == pytest.approx(
        np.array([[0.3, 0.3], [0.9, 0.9]]), abs=0.02
    )


def test_chances_by_ease_average_to_the_score():
    score = np.array([[0.01, 0.3, 0.8, 0.99]], "f")
    right = agreement.right_by_ease(score, np.array([4, 1, 2, 4], "f"))
    assert agreement.EASE_PRIOR @ right == pytest.approx(score, abs=2e-3)


def test_slopes_are_steep_only_where_models_fail_together():
    random, half = np.random.default_rng(0), np.full((2000, 3), 0.5, "f")
    apart = (random.random((2000, 3)) < 0.5).astype("f")
    assert agreement.fit_slopes(apart, half).max() < 0.8
    assert agreement.fit_slopes(apart[:, [0, 0, 0]], half).min() > 3


def test_search_finds_near_rows_and_never_the_querys_own():
    random = np.random.default_rng(0)
    vectors = (
        random.normal(size=(40, 16)).repeat(75, 0) + random.normal(0, 0.2, (3000, 16))
    ).astype("f")
    shapes = np.ones((3000, SHAPE_SIZE), "f")
    space = Space.fit(vectors, shapes)
    points, rows = space.points(vectors, shapes), np.arange(0, 3000, 30)
    past = Neighbours.of(space, points, np.arange(3000.0)[:, None])
    _, found = past.search(points[rows], past.cells[rows], own=rows)
    exact = np.linalg.norm(points[rows, None] - points, axis=2).argsort(1)[:, 1:17]
    assert np.array_equal(np.sort(found[..., 0]), np.sort(exact))
