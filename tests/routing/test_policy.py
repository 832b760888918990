from dataclasses import replace

import numpy as np
import pytest
import torch

from graph_agents.routing.memory.agreement import right_by_ease
from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.memory.log import BLANK
from graph_agents.routing.policy import training
from graph_agents.routing.policy.belief import outlook
from graph_agents.routing.policy.dial import WEIGHTS, Dial
from graph_agents.routing.policy.garnet import new_garnet
from graph_agents.routing.policy.graphs import observe
from graph_agents.routing.policy.ppo import PPO, advantages_of, clipped_gain
from graph_agents.routing.policy.replay import ScoredReplay


def estimates(score, cost, queries=1, wrong_agree=0.5, comparable=True):
    """Hubs that are right independently, and never blank."""
    score, hubs = np.tile(np.array(score, "f"), (queries, 1)), len(score)
    return Estimates(
        kinds=np.zeros(hubs, int),
        counts=np.full(hubs, 100),
        score=score,
        cost=np.tile(np.array(cost, "f"), (queries, 1)),
        comparable=np.full(queries, comparable),
        right_by_ease=right_by_ease(score, np.zeros(hubs, "f")),
        blank_if_right=np.full_like(score, 1e-6),
        blank_if_wrong=np.full_like(score, 1e-3),
        wrong_agree=np.full(queries, wrong_agree, "f"),
        pair_exponents=np.ones((hubs, hubs), "f"),
        past_closeness=np.ones((queries, 2), "f"),
        past_scores=np.full((queries, 2, hubs), 0.5, "f"),
    )


def misled(queries=400):
    """The estimates prefer hub 0, and the outcomes hub 1."""
    known = estimates([0.62, 0.6], [1, 1], queries, comparable=False)
    scores = (np.random.default_rng(0).random((queries, 2)) < [0.3, 0.9]).astype("f")
    return ScoredReplay(known, np.full_like(scores, np.nan), scores >= 0, scores, known.cost)


def choices(policy, replay):
    return replay.sweep(policy, np.arange(10), np.array([0.1])).answer


@pytest.mark.parametrize(
    ("groups", "right"),
    [
        ([0, 0], [0.48 / 0.52] * 2),  # both right 0.8 * 0.6; both wrong alike 0.2 * 0.4 * 0.5
        ([0, 1], [0.32 / 0.48, 0.12 / 0.48]),  # and both wrong, differently, 0.04
        ([BLANK, 1], [0, 0.6]),
    ],
)
def test_beliefs_follow_bayes_rule(groups, right):
    seen = outlook(
        estimates([0.8, 0.6, 0.5], [1, 1, 1]), np.array([0]), np.array([[0, 1]]), np.array([groups])
    )
    assert seen.reply_right[0] == pytest.approx(right, abs=0.01)
    assert seen.chance.sum(1) == pytest.approx(1, abs=1e-4)


def test_two_cheap_opinions_come_first_and_the_dear_model_only_when_they_differ():
    known = estimates([0.8, 0.8, 0.95], [0.02, 0.02, 1], queries=2, wrong_agree=0.05)
    replay = ScoredReplay(
        known, np.array([[0, 0, 0], [0, 1, 0]], "f"), known.score > 0, known.score, known.cost
    )
    played = replay.sweep(new_garnet(), np.arange(2), np.array([0.1]))
    assert played.steps[:, 0].tolist() == [[0, 1, -1, -1], [0, 1, 2, -1]]
    assert replay.outcome(np.arange(2)[:, None], played)[1].ravel() == pytest.approx([0.04, 1.04])


def test_garnet_has_no_weight_for_any_one_hub_and_reads_the_history_graph():
    policy, known = new_garnet(), estimates([0.5, 0.6, 0.7], [0.1, 0.5, 1])
    torch.nn.init.normal_(policy.step.weight)

    def worth(known):
        replay = ScoredReplay(known, known.score * 0, known.score > 0, known.score, known.cost)
        return policy.worth(known, observe(known, replay.start(np.array([0]), np.array([0.1]))))[
            0, :3
        ]

    assert worth(estimates([0.7, 0.6, 0.5], [1, 0.5, 0.1]))[::-1] == pytest.approx(
        worth(known), abs=1e-5
    )
    assert worth(replace(known, past_scores=known.past_scores * 0)) != pytest.approx(
        worth(known), abs=1e-4
    )


def test_the_warm_start_overrules_wrong_estimates():
    replay = misled(2000)
    policy, _ = training.train_policy(replay, training.Training(ppo_rounds=0))
    assert (choices(new_garnet(), replay) == 0).all()
    assert (choices(policy, replay) == 1).all()


def test_ppo_alone_overrules_wrong_estimates():
    replay, policy = misled(), new_garnet()
    ppo = PPO(policy, replay, np.random.default_rng(0))
    for _ in range(20):
        ppo.round(np.arange(400))
    assert (choices(policy, replay) == 1).all()


def test_training_discards_rounds_of_ppo_that_do_harm(monkeypatch):
    def harm(self, rows):
        self._policy.step.weight.data.zero_()

    monkeypatch.setattr(PPO, "round", harm)
    replay = misled(2000)
    policy, returns = training.train_policy(replay, training.Training(ppo_rounds=1))
    assert returns[1] < returns[0]
    assert (choices(policy, replay) == 1).all()


def test_advantages_and_clipping():
    found = advantages_of(np.array([[-0.1], [1.0]]), np.array([[0.5], [0.7]]))
    assert found.ravel() == pytest.approx([0.1 + 0.95 * 0.3, 0.3])
    assert clipped_gain(torch.tensor([2.0, 2.0]), torch.tensor([1.0, -1.0])) == pytest.approx(-0.4)


def test_the_dial_finds_the_highest_weight_that_keeps_the_quality(caplog):
    dial = Dial(np.linspace(1, 0.85, len(WEIGHTS)).tolist(), [0.99] + [0.9] * 15)
    assert WEIGHTS[1] < dial.weight_for(0.985) < WEIGHTS[2]
    assert dial.weight_for(0.985, one_call=True) < WEIGHTS[1]
    assert dial.weight_for(0.5) == pytest.approx(WEIGHTS[-1])
    assert dial.weight_for(1.2) == WEIGHTS[0]
    assert "the most is 100.0%" in caplog.text
