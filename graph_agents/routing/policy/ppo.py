"""Proximal policy optimisation (Schulman et al., 2017) on score - weight * cost."""

import numpy as np
import torch

from graph_agents.routing.policy.garnet import GARNet
from graph_agents.routing.policy.graphs import Observation
from graph_agents.routing.policy.lookahead import CALL_PENALTY
from graph_agents.routing.policy.replay import ScoredReplay, Turn
from graph_agents.routing.policy.sampling import TEMPERATURE, batches, sample, starts

CLIP = 0.2
GAE_LAMBDA = 0.95
ENTROPY_BONUS = 0.01
_QUERIES = 600  # in a round
_COPIES = 8
_EPOCHS = 2
_BATCH = 1024


class PPO:
    def __init__(self, policy: GARNet, replay: ScoredReplay, random: np.random.Generator) -> None:
        self._policy, self._replay, self._random = policy, replay, random
        self._optimizer = torch.optim.Adam(policy.parameters(), lr=3e-4)

    def round(self, rows: np.ndarray) -> None:
        """Play a batch of episodes, then learn from it."""
        seen, actions, before, advantages, targets = self._collect(rows)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        for _ in range(_EPOCHS):
            for batch in batches(seen.rows, _BATCH, self._random):
                worth, expected = self._policy(self._replay.known, seen.take(batch))
                log_chances = (worth / TEMPERATURE).log_softmax(1)
                ratio = (log_chances[np.arange(len(batch)), actions[batch]] - before[batch]).exp()
                gain = clipped_gain(ratio, torch.from_numpy(advantages[batch]))
                entropy = -(log_chances.exp() * log_chances).sum(1).mean()
                critic_loss = (expected - torch.from_numpy(targets[batch])).square().mean()
                self._optimizer.zero_grad()
                (critic_loss - gain - ENTROPY_BONUS * entropy).backward()
                torch.nn.utils.clip_grad_norm_(self._policy.parameters(), 1.0)
                self._optimizer.step()

    def _collect(
        self, rows: np.ndarray
    ) -> tuple[Observation, np.ndarray, torch.Tensor, np.ndarray, np.ndarray]:
        """Observations, actions, their log-chances, their advantages, and the critic's targets."""
        replay, turns = self._replay, list[Turn]()
        log_chances, values = [], []

        def act(seen: Observation) -> np.ndarray:
            with torch.no_grad():
                worth, expected = self._policy(replay.known, seen)
            actions = sample(worth.numpy(), self._random)
            log_chances.append((worth / TEMPERATURE).log_softmax(1)[range(len(actions)), actions])
            values.append(expected.numpy())
            return actions

        start = starts(replay, self._random.permutation(rows)[:_QUERIES], _COPIES, self._random)
        score, _ = replay.outcome(start.rows, replay.play(act, start, turns))
        # Most of a score is the query's luck. Its other episodes tell how much, without bias.
        copies = score.reshape(-1, _COPIES)
        score -= ((copies.sum(1, keepdims=True) - copies) / (_COPIES - 1)).ravel()

        rewards, expected = np.zeros((2, len(turns), len(start)), np.float32)
        last = np.zeros(len(start), int)
        for t, (turn, value) in enumerate(zip(turns, values, strict=True)):
            calls = turn.actions < replay.costs.shape[1]
            cost = replay.costs[turn.state.rows[calls], turn.actions[calls]]
            rewards[t, turn.episodes[calls]] = -turn.state.weights[calls] * cost - CALL_PENALTY
            expected[t, turn.episodes], last[turn.episodes] = value, t
        rewards[last, np.arange(len(start))] += score

        by_turn = advantages_of(rewards, expected)
        advantages = np.concatenate([by_turn[t, turn.episodes] for t, turn in enumerate(turns)])
        seen = Observation.join([turn.seen for turn in turns])
        actions = np.concatenate([turn.actions for turn in turns])
        return (
            seen,
            actions,
            torch.cat(log_chances),
            advantages,
            advantages + np.concatenate(values),
        )


def advantages_of(rewards: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Generalised advantage estimates, undiscounted. Both are [turns, episodes], 0 past an end."""
    result = np.zeros_like(rewards)
    later = following = np.zeros_like(rewards[0])
    for t in reversed(range(len(rewards))):
        result[t] = later = rewards[t] + following - expected[t] + GAE_LAMBDA * later
        following = expected[t]
    return result


def clipped_gain(ratio: torch.Tensor, advantages: torch.Tensor) -> torch.Tensor:
    return torch.minimum(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
