"""Following chains of steps through a view, each prefix once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from graph_agents.stores.protocol import Edges, GraphView, Step

_GLANCE = 50
_NO_EDGES = Edges(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int64))


@dataclass(eq=False)
class Layer:
    """The nodes that a chain of steps reaches from some seeds, and the edges of its last step."""

    nodes: np.ndarray
    steps: tuple[Step, ...] = ()
    edges: Edges = _NO_EDGES
    parent: "Layer | None" = None
    children: dict[Step, "Layer"] = field(default_factory=dict)

    @property
    def lineage(self) -> list["Layer"]:
        """The seeds' layer, then one for each step."""
        return [*(self.parent.lineage if self.parent else []), self]

    @property
    def truncated(self) -> bool:
        return any(layer.edges.truncated for layer in self.lineage)

    @property
    def goes_back(self) -> bool:
        return len(self.steps) > 1 and self.steps[-1] == self.steps[-2].reversed()

    def kept_to(self, nodes: np.ndarray, *, truncated: bool) -> "Layer":
        edges = select(self.edges, np.isin(self.edges.target, nodes))
        edges = replace(edges, truncated=truncated or edges.truncated)
        return Layer(nodes, self.steps, edges, self.parent)

    def extended(self, step: Step, edges: Edges) -> "Layer":
        return Layer(np.unique(edges.target), (*self.steps, step), edges, self)


@dataclass(frozen=True)
class Walker:
    """`fan_out` caps the edges read for one step."""

    view: GraphView
    fan_out: int

    def step(self, layer: Layer, step: Step, *, glance: bool = False) -> Layer:
        """With `glance`, read only enough to show a few nodes."""
        if step not in layer.children:
            limit = min(self.fan_out, _GLANCE) if glance else self.fan_out
            edges = self.view.follow(layer.nodes, step, limit)
            layer.children[step] = layer.extended(step, _without_u_turns(layer, step, edges))
        return layer.children[step]

    def walk(self, layer: Layer, steps: Sequence[Step]) -> Layer:
        for step in steps:
            layer = self.step(layer, step)
        return layer

    def towards(self, layer: Layer, goals: np.ndarray) -> Layer:
        """The same chain, kept to what reaches `goals`.

        A chain that was cut at a hub is read again from the goals' side, where it is narrow.
        """
        layers = layer.lineage
        edges = [each.edges for each in layers[1:]]
        if layer.truncated:
            nodes = goals
            for i, step in reversed(list(enumerate(layer.steps))):
                back = self.view.follow(nodes, step.reversed(), self.fan_out)
                edges[i] = Edges(back.target, back.source, back.ids, back.truncated)
                nodes = np.unique(back.target)
        narrowed = layers[0]
        for i, (step, found) in enumerate(zip(layer.steps, edges, strict=True)):
            kept = np.isin(found.source, narrowed.nodes)
            if i == len(edges) - 1:
                kept &= np.isin(found.target, goals)
            narrowed = narrowed.extended(
                step, _without_u_turns(narrowed, step, select(found, kept))
            )
        return narrowed


def select(edges: Edges, kept: np.ndarray) -> Edges:
    return Edges(edges.source[kept], edges.target[kept], edges.ids[kept], edges.truncated)


def _without_u_turns(layer: Layer, step: Step, edges: Edges) -> Edges:
    """Drop edges that only undo the step before: a book's author's books are the other ones.

    A node reached again over another relation stays, so an entity can be its own answer.
    """
    if not layer.steps or step != layer.steps[-1].reversed() or not len(edges.source):
        return edges
    arrived = np.searchsorted(layer.nodes, layer.edges.target)
    lowest = np.full(len(layer.nodes), np.iinfo(np.int64).max)
    highest = np.full(len(layer.nodes), -1)
    np.minimum.at(lowest, arrived, layer.edges.source)
    np.maximum.at(highest, arrived, layer.edges.source)
    at = np.searchsorted(layer.nodes, edges.source)
    return select(edges, (lowest[at] != edges.target) | (highest[at] != edges.target))
