"""Pruned expansion: fetch the likeliest prefix next, and stop when no other could matter."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from graph_agents.retrieval.chain_model import MAX_HOPS, first_slot
from graph_agents.retrieval.schema import Schema
from graph_agents.retrieval.walking import Layer, Walker

MAX_FETCHES = 40
NEGLIGIBLE = 0.007  # of the weight already found
_ONLY_AN_ALTERNATIVE = 0.1
_UNSEEN_PAIR = math.log(0.05)  # tried later, since the sample behind the schema can miss a pair
_LISTABLE_NODES = 40
_FIRST_SLOTS = np.array([first_slot(length) for length in range(1, MAX_HOPS + 1)])


@dataclass(frozen=True)
class Reading:
    """The chain model's `Energies` for one masked question, with its sums over the schema."""

    length: np.ndarray
    step: np.ndarray
    back: np.ndarray
    instructions: np.ndarray
    asked_types: np.ndarray
    ahead: np.ndarray
    total: float

    def energy(self, chain: Sequence[int]) -> float:
        return float(self._so_far(chain)[len(chain) - 1])

    def next_steps(self, prefix: Sequence[int], max_hops: int) -> np.ndarray:
        """For each step, the log of the summed weight of the chains that go on with it."""
        longer = slice(len(prefix), max_hops)
        slots = _FIRST_SLOTS[longer] + len(prefix)
        weights = self._so_far(prefix)[longer, None] + self.ahead[slots]
        if prefix:
            weights[:, prefix[-1] ^ 1] += self.back[slots]
        return np.logaddexp.reduce(weights)

    def _so_far(self, prefix: Sequence[int]) -> np.ndarray:
        """The prefix's energy within a chain of each length."""
        energies = self.length.copy()
        for hop, step in enumerate(prefix):
            slots = _FIRST_SLOTS + hop
            energies += self.step[slots, step]
            if hop and step == prefix[hop - 1] ^ 1:
                energies += self.back[slots]
        return energies


class Found(NamedTuple):
    """A chain that exists, and the log of its share of all chains that the schema allows.

    `log_weight` is that share less what it costs to pass over a word or go the wrong way.
    """

    layer: Layer
    log_share: float
    log_weight: float = 0.0

    def times(self, log_factor: float) -> "Found":
        return Found(self.layer, self.log_share + log_factor, self.log_weight + log_factor)


def expand(
    walker: Walker,
    schema: Schema,
    reading: Reading,
    seeds: Layer,
    max_hops: int,
    log_fit: Callable[[Layer], float],
) -> list[Found]:
    """The chains from `seeds` that carry nearly all the weight of those that exist."""
    found, mass = [], 0.0

    def outweighed(bound: float) -> bool:
        return math.exp(bound) < _ONLY_AN_ALTERNATIVE * mass

    search = explore(walker, schema, reading, seeds, max_hops, outweighed)
    for fetches, (bound, chain) in enumerate(search):
        if fetches >= 2 * MAX_FETCHES or math.exp(bound) < NEGLIGIBLE * mass:
            break
        if chain:
            weight = chain.log_share + log_fit(chain.layer)
            found.append(chain._replace(log_weight=weight))
            mass += math.exp(weight)
    return found


def explore(
    walker: Walker,
    schema: Schema,
    reading: Reading,
    seeds: Layer,
    max_hops: int,
    outweighed: Callable[[float], bool] = lambda bound: False,
) -> Iterator[tuple[float, Found | None]]:
    """Best-first search over prefixes.

    It yields twice for each fetch: before, so that the caller can stop on the log share of all that
    the prefix could lead to, and after, with the chain if it exists. A prefix whose log share is
    `outweighed` can give no answer, only alternatives, so a hub on it is not read in full.
    """
    together = schema.tensors.together.numpy()
    queue: list[tuple[float, int, Layer, tuple[int, ...], np.ndarray]] = []
    ties = count()

    def offer(layer: Layer, prefix: tuple[int, ...], weights: np.ndarray) -> None:
        if (best := weights.max()) > -np.inf:
            heapq.heappush(queue, (-float(best), next(ties), layer, prefix, weights))

    listed: set[Layer] = set()
    offer(seeds, (), reading.next_steps((), max_hops) - reading.total)
    while queue:
        negative, _, layer, prefix, weights = heapq.heappop(queue)
        yield -negative, None
        step = int(weights.argmax())
        weights[step] = -np.inf
        child = walker.step(layer, schema.steps[step], glance=outweighed(-negative))
        chain = (*prefix, step)
        if len(child.nodes) and len(chain) < max_hops:
            doubt = _UNSEEN_PAIR * (1 - together[step ^ 1])
            offer(child, chain, reading.next_steps(chain, max_hops) - reading.total + doubt)
        elif not len(child.nodes) and layer not in listed and len(layer.nodes) <= _LISTABLE_NODES:
            # After one miss, ask which steps these nodes have, and guess no more.
            listed.add(layer)
            present = set().union(*walker.view.steps_at(layer.nodes))
            weights[[step not in present for step in schema.steps]] = -np.inf
        offer(layer, prefix, weights)
        exists = len(child.nodes) > 0
        yield -negative, Found(child, reading.energy(chain) - reading.total) if exists else None
