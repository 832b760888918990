"""Train GARNet: a supervised warm start, then PPO, keeping what does best on validation."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from graph_agents.progress import progress
from graph_agents.routing.policy.garnet import GARNet, new_garnet
from graph_agents.routing.policy.ppo import PPO
from graph_agents.routing.policy.replay import ScoredReplay
from graph_agents.routing.policy.warm_start import warm_start

VALIDATION_SHARE = 0.2
_FEWEST_ROWS = 100  # below this, validation cannot tell a better policy from a luckier one
_ROUNDS_PER_CHECK = 4
_WEIGHTS = np.geomspace(0.005, 1, 6)


@dataclass(frozen=True)
class Training:
    seed: int = 0
    ppo_rounds: int = 12
    typed: bool = True  # False trains on homogeneous graphs


def train_policy(replay: ScoredReplay, options: Training) -> tuple[GARNet, list[float]]:
    """The policy, and its validation return after the warm start and at each check of PPO."""
    policy, random = new_garnet(options.seed, options.typed), np.random.default_rng(options.seed)
    rows = random.permutation(len(replay.scores))
    if len(rows) < _FEWEST_ROWS:
        return policy, []
    validation, train = np.split(rows, [int(VALIDATION_SHARE * len(rows))])

    def validate() -> float:
        played = replay.sweep(policy, validation, _WEIGHTS)
        return float(replay.returns(validation[:, None], _WEIGHTS, played).mean())

    with progress("Training the router", options.ppo_rounds) as advance:
        warm_start(policy, replay, train, validation, random)
        returns, best = [validate()], deepcopy(policy.state_dict())
        ppo = PPO(policy, replay, random)
        for finished in range(1, options.ppo_rounds + 1):
            ppo.round(train)
            advance(1)
            if not finished % _ROUNDS_PER_CHECK or finished == options.ppo_rounds:
                returns.append(validate())
                if returns[-1] > max(returns[:-1]):
                    best = deepcopy(policy.state_dict())
    policy.load_state_dict(best)
    return policy, returns
