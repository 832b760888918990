"""Where training episodes start, and how they explore."""

from dataclasses import replace

import numpy as np

from graph_agents.routing.memory.log import Kind
from graph_agents.routing.policy.process import State
from graph_agents.routing.policy.replay import Replay

LOWEST_WEIGHT, HIGHEST_WEIGHT = 0.003, 3.0
TEMPERATURE = 0.01  # an action one point of score behind the best is tried e times less often


def starts(replay: Replay, rows: np.ndarray, copies: int, random: np.random.Generator) -> State:
    """Each row `copies` times in a run, at random cost weights."""
    count = len(rows) * copies
    weights = np.exp(random.uniform(np.log(LOWEST_WEIGHT), np.log(HIGHEST_WEIGHT), count))
    state = replay.start(rows.repeat(copies), weights)
    if Kind.MERGE in replay.known.kinds:
        return replace(state, merging=random.random(count) < 0.15)
    return state


def sample(worth: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """An action from softmax(worth / TEMPERATURE), by the Gumbel trick."""
    return (worth / TEMPERATURE + random.gumbel(size=worth.shape)).argmax(1)


def batches(rows: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Shuffled positions. A query's states stay together, so its history is encoded once."""
    order = random.permutation(rows.max() + 1)[rows].argsort(kind="stable")
    return np.array_split(order, len(order) // size + 1)
