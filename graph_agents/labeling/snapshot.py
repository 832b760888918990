"""The graph as it stood after the layer before, cut into one view per node."""

from collections.abc import Mapping, Sequence

import numpy as np

from graph_agents.labeling.evidence import Evidence
from graph_agents.labeling.memory import TEXT_REMEMBERED, Memory, Peer, View, aggregated_text
from graph_agents.labeling.similar import closest, of_rows
from graph_agents.labeling.study import Study
from graph_agents.labeling.survey import Profile
from graph_agents.labeling.weighing import as_heard
from graph_agents.vectors.index import Neighbours

PEERS = 5  # of each kind that a node is shown; the evidence counts them all
EXAMPLES_PER_CLASS = 2


class Snapshot:
    """Depends only on the study and the memories, so a resumed run rebuilds the same one.

    Args:
        memories: By node id, as the layer before left them.
        by_text: Whether agents pass text, as in the paper, and not decisions.
    """

    def __init__(
        self,
        study: Study,
        memories: Mapping[str, Memory],
        layer: int,
        *,
        is_last: bool,
        by_text: bool = False,
    ) -> None:
        self._study, self._memories, self._by_text = study, memories, by_text
        self._layer, self._is_last = layer, is_last
        self._peers: dict[int, Peer] = {}
        self._depth = 0 if by_text else min(layer, study.layers) - 1
        self._evidence = study.first_evidence
        if self._depth:
            self._evidence = Evidence(study.survey, self._heard(), study.names)

    def views(self, memories: Sequence[Memory]) -> list[View]:
        rows = np.array([self._study.graph.rows[memory["id"]] for memory in memories])
        similar = of_rows(self._study.similar[self._depth], rows)
        return self.views_of(self._study.survey.nodes[rows], similar, memories)

    def views_of(
        self, nodes: Profile, similar: Neighbours, memories: Sequence[Memory]
    ) -> list[View]:
        """Views for any profiled nodes, whether or not they were in the graph."""
        odds = self._evidence.weigh(nodes, similar, self._study.weighing.weights[self._depth])
        if self._by_text:
            similar = self._search_by_aggregated_text(nodes, memories)
        found = np.where(np.isfinite(similar.scores), similar.rows, -1)[:, :PEERS].tolist()
        return [
            View(
                layer=self._layer,
                is_last=self._is_last,
                classes=self._study.graph.classes,
                odds=odds[:, place],
                neighbours=self._neighbours(nodes, place),
                similar=[self.peer(row) for row in found[place] if row >= 0],
            )
            for place in range(len(memories))
        ]

    def consultation(self, memory: Memory, trust: float) -> View:
        """A view for asking the LLM: the node's belief, and close examples of each candidate."""
        study, classes = self._study, self._study.graph.classes
        row, nodes = study.graph.rows[memory["id"]], study.survey.nodes
        examples = []
        for number in sorted(map(classes.number, memory["candidates"])):
            members = np.setdiff1d(np.flatnonzero(study.graph.labels == number), row)
            order = np.argsort(-(nodes.text[members] @ nodes.text[row]), kind="stable")
            examples += [self.peer(member) for member in members[order[:EXAMPLES_PER_CLASS]]]
        odds = np.zeros_like(study.first_odds[:, row])
        odds[0] = np.log(as_heard(self._believed([memory]))[0] + 1e-9)
        neighbours = [peer for peer in self._neighbours(nodes, row) if peer["known"]]
        return View(self._layer, True, classes, odds, neighbours, examples, trust=trust)

    def peer(self, row: int) -> Peer:
        if row not in self._peers:
            graph = self._study.graph
            text, label = graph.texts[row][:TEXT_REMEMBERED], graph.label_of(row)
            peer = Peer(id=graph.ids[row], text=text, label=label, known=label is not None)
            if memory := self._memories.get(peer["id"]):
                peer["label"] = memory["label"]
                peer["text"] = aggregated_text(memory) if self._by_text else memory["text"]
            self._peers[row] = peer
        return self._peers[row]

    def _neighbours(self, nodes: Profile, place: int) -> list[Peer]:
        rows = nodes.links.indices[nodes.links.indptr[place] : nodes.links.indptr[place + 1]]
        known_first = np.argsort(self._study.graph.labels[rows] < 0, kind="stable")
        return [self.peer(row) for row in rows[known_first[:PEERS]].tolist()]

    def _heard(self) -> np.ndarray:
        """Nodes that are not part of the run are taken to say what their evidence says."""
        heard = self._study.first_beliefs()
        decided = [memory for memory in self._memories.values() if memory["label"]]
        rows = [self._study.graph.rows[memory["id"]] for memory in decided]
        heard[rows] = as_heard(self._believed(decided))
        return heard

    def _believed(self, memories: Sequence[Memory]) -> np.ndarray:
        numbers = {name: number for number, name in enumerate(self._study.graph.classes.names)}
        beliefs = np.zeros((len(memories), len(numbers)), np.float32)
        for place, memory in enumerate(memories):
            for name, chance in memory["candidates"].items():
                beliefs[place, numbers[name]] = chance
        return beliefs

    def _search_by_aggregated_text(self, nodes: Profile, memories: Sequence[Memory]) -> Neighbours:
        study, text = self._study, nodes.text
        if self._layer > 1:
            text = study.survey.project(study.embed([aggregated_text(m) for m in memories]))
        pools = study.known_pool, study.other_pool
        return closest(*(pool.search(text, nodes.rows) for pool in pools))
