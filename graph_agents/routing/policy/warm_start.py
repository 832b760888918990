"""The supervised fit. A log says how every model did, so it scores every action of a state, where
an episode of PPO learns about only the action it took."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from graph_agents.routing.policy.garnet import GARNet
from graph_agents.routing.policy.graphs import Observation
from graph_agents.routing.policy.replay import ScoredReplay, Turn
from graph_agents.routing.policy.sampling import batches, sample, starts

EPOCHS = 4
_BATCH = 256
_COPIES = 3
_CONTENDERS = 6  # actions scored in each state: those that the lookahead likes best
_REACH = 0.1  # and that it puts within this much of its best
_ANCHOR = 1.0  # the lookahead's value counts as this many returns, which shrinks what is added


def warm_start(
    policy: GARNet,
    replay: ScoredReplay,
    train: np.ndarray,
    validation: np.ndarray,
    random: np.random.Generator,
) -> None:
    """Fit actions' worth to their returns, and keep the epoch that fits validation best."""
    seen, returns = _examples(replay, train, random)
    held_out = _examples(replay, validation, random)
    optimizer = torch.optim.AdamW(policy.parameters(), lr=3e-3, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(
        optimizer, 1, 0, EPOCHS * (len(returns) // _BATCH + 1)
    )

    def validation_loss() -> float:
        with torch.no_grad():
            return float(_loss(policy, replay, *held_out))

    least, best = validation_loss(), deepcopy(policy.state_dict())
    for _ in range(EPOCHS):
        for batch in batches(seen.rows, _BATCH, random):
            optimizer.zero_grad()
            _loss(policy, replay, seen.take(batch), returns[batch]).backward()
            optimizer.step()
            schedule.step()
        if (loss := validation_loss()) < least:
            least, best = loss, deepcopy(policy.state_dict())
    policy.load_state_dict(best)


def _examples(
    replay: ScoredReplay, rows: np.ndarray, random: np.random.Generator
) -> tuple[Observation, np.ndarray]:
    """States near the lookahead's path, and the return of each contender if it plays on."""
    turns: list[Turn] = []
    replay.play(lambda seen: sample(seen.gap, random), starts(replay, rows, _COPIES, random), turns)
    returns = []
    for turn in turns:
        gap = turn.seen.gap
        contends = (gap > -_REACH) & ((-gap).argsort(1).argsort(1) < _CONTENDERS)
        index, actions = np.nonzero(contends)
        state = turn.state.take(index)
        played = replay.play(lambda seen: seen.gap.argmax(1), state, first=actions)
        returns.append(np.full(gap.shape, np.nan, np.float32))
        earned = replay.returns(state.rows, state.weights, played)
        returns[-1][index, actions] = (earned + _ANCHOR * gap[index, actions]) / (1 + _ANCHOR)
    return Observation.join([turn.seen for turn in turns]), np.concatenate(returns)


def _loss(policy: GARNet, replay: ScoredReplay, seen: Observation, returns: np.ndarray) -> Tensor:
    """Squared error on the differences between a state's actions: luck that all share drops out."""
    scored = torch.from_numpy(~np.isnan(returns))
    worth, _ = policy(replay.known, seen)
    error = torch.where(scored, worth - torch.from_numpy(np.nan_to_num(returns)), 0)
    error = error - error.sum(1, keepdim=True) / scored.sum(1, keepdim=True)
    return (error * scored).square().sum(1).mean()
