"""The evidence for an answer: the paths that carried its score, or the shortest ones."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from graph_agents.retrieval.results import Hop
from graph_agents.retrieval.walking import Layer, Walker
from graph_agents.stores.protocol import GraphView, Step

PATHS_PER_ENTITY = 3
_DROPPED = 2.0  # in log-probability below the best way in


class Link(NamedTuple):
    """One edge as it was walked."""

    source: int
    step: Step
    target: int
    edge: int


Path = tuple[Link, ...]


class Trails:
    """The paths of one chain. `kept` holds the node model's verdict on each node of each layer."""

    def __init__(self, view: GraphView, last: Layer, kept: Sequence[np.ndarray]) -> None:
        self._view = view
        self._layers = last.lineage
        self._kept = kept
        self._ways: dict[tuple[int, int], list[tuple[float, str, Link]]] = {}

    def to(self, node: int) -> list[Path]:
        """The best few, with ties broken by name so that every store gives the same ones."""
        return list(islice(self._back(len(self._layers) - 1, node, None), PATHS_PER_ENTITY))

    def _back(self, depth: int, node: int, barred: int | None) -> Iterator[Path]:
        if not depth:
            yield ()
            return
        ways = [way for way in self._ways_in(depth, node) if way[2].source != barred]
        for cost, _, link in ways:
            if cost <= ways[0][0] + _DROPPED:
                u_turn = node if self._layers[depth].goes_back else None
                yield from ((*path, link) for path in self._back(depth - 1, link.source, u_turn))

    def _ways_in(self, depth: int, node: int) -> list[tuple[float, str, Link]]:
        """The edges into a node, best first, each with its cost and its source's name."""
        if (depth, node) not in self._ways:
            before, layer = self._layers[depth - 1 : depth + 1]
            rows = (layer.edges.target == node).nonzero()[0]
            sources = layer.edges.source[rows]
            costs, names = [0.0], [""]
            if len(rows) > 1:
                costs = (
                    (-self._kept[depth - 1][before.nodes.searchsorted(sources)]).round(3).tolist()
                )
                names = [source.name for source in self._view.nodes(sources)]
            ends = zip(sources.tolist(), layer.edges.ids[rows].tolist(), strict=True)
            links = [Link(source, layer.steps[-1], node, edge) for source, edge in ends]
            self._ways[depth, node] = sorted(zip(costs, names, links, strict=True))
        return self._ways[depth, node]


def shortest(walker: Walker, seeds: np.ndarray, goals: Sequence[int], hops: int) -> dict[int, Path]:
    """A shortest path to each goal over any relations, in either direction, as in the paper."""
    steps = [Step(relation, way) for relation in walker.view.relations() for way in (True, False)]
    paths: dict[int, Path] = dict.fromkeys(seeds.tolist(), ())
    frontier = seeds
    for _ in range(hops):
        if all(goal in paths for goal in goals):
            break
        known = len(paths)
        for step in steps:
            edges = walker.view.follow(frontier, step, walker.fan_out)
            columns = (edges.source.tolist(), edges.target.tolist(), edges.ids.tolist())
            for source, target, edge in zip(*columns, strict=True):
                if target not in paths:
                    paths[target] = (*paths[source], Link(source, step, target, edge))
        frontier = np.array(list(paths)[known:], np.int64)
    return {goal: paths[goal] for goal in goals if paths.get(goal)}


def as_hops(view: GraphView, paths: Sequence[Path]) -> dict[Link, Hop]:
    """Each link of the paths in its stored direction, with names and properties."""
    links = {link for path in paths for link in path}
    ends = list({end for link in links for end in (link.source, link.target)})
    name = {end: node.name for end, node in zip(ends, view.nodes(ends), strict=True)}
    hops = {}
    for link in links:
        (relation, _), forward = link.step
        head, tail = (link.source, link.target) if forward else (link.target, link.source)
        hops[link] = Hop(name[head], relation, name[tail], forward, view.edge_properties(link.edge))
    return hops
