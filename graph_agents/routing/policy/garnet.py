"""GARNet (GraphPlanner): a heterogeneous graph network that scores every action."""

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.typing import OptTensor

from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.policy import graphs
from graph_agents.routing.policy.graphs import HistoryGraph, Observation
from graph_agents.routing.policy.process import MAX_OPINIONS

HISTORY_WIDTH = 8
WIDTH = 24
_HISTORY = ("asked_of", "written_by")
_WORKFLOW = ("wrote", "agrees", "answers", "offers", "weighs", "asks")


class Relation(MessagePassing):
    """The sum over edges j -> i of weight_ji * W relu(x_j), which the caller adds to x_i."""

    def __init__(self, width: int) -> None:
        super().__init__(aggr="sum")
        self.linear = nn.Linear(width, width)

    def forward(
        self, source: Tensor, targets: int, edges: Tensor, weight: OptTensor = None
    ) -> Tensor:
        size = len(source), targets
        return self.propagate(edges, size=size, x=self.linear(source.relu()), weight=weight)

    def message(self, x_j: Tensor, weight: OptTensor) -> Tensor:
        return x_j if weight is None else x_j * weight[:, None]


class GARNet(nn.Module):
    """Nested encoding: the history graph first, and its hubs then enter the workflow graph.

    An action's worth is the lookahead's value plus what the network adds. Its heads start at zero,
    so it needs few outcomes to be good, and no weight belongs to any one backbone.

    Args:
        typed: Each relation has its own weights. False makes the graphs homogeneous.
    """

    def __init__(self, typed: bool = True) -> None:
        super().__init__()
        self.typed = typed
        self.past_query = nn.Linear(graphs.PAST_FEATURES, HISTORY_WIDTH)
        self.past_response = nn.Linear(graphs.PAST_FEATURES, HISTORY_WIDTH)
        self.profile = nn.Linear(graphs.PROFILE_FEATURES, HISTORY_WIDTH)
        self.remembered = nn.Linear(HISTORY_WIDTH, WIDTH)
        self.query = nn.Linear(graphs.QUERY_FEATURES, WIDTH)
        self.hub = nn.Linear(graphs.ACTION_FEATURES, WIDTH)
        self.response = nn.Linear(graphs.ACTION_FEATURES, WIDTH)
        self.relations = nn.ModuleDict()
        for names, width in (_HISTORY, HISTORY_WIDTH), (_WORKFLOW, WIDTH):
            shared = Relation(width)
            self.relations.update({name: Relation(width) if typed else shared for name in names})
        self.step, self.stop, self.critic = (nn.Linear(WIDTH, 1) for _ in range(3))
        for head in self.step, self.stop, self.critic:
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)

    def forward(self, known: Estimates, seen: Observation) -> tuple[Tensor, Tensor]:
        """Each action's worth [B, H + MAX_OPINIONS] in points of score, and the critic's [B]."""
        rows, back = np.unique(seen.rows, return_inverse=True)
        remembered = self._encode_history(graphs.history_graph(known, rows))
        remembered = remembered.view(len(rows), -1, WIDTH)[torch.from_numpy(back)]

        features = torch.from_numpy(seen.actions)
        query = self.query(torch.from_numpy(seen.query))
        hubs = (remembered + self.hub(features[:, :-MAX_OPINIONS])).flatten(0, 1)
        responses = self.response(features[:, -MAX_OPINIONS:]).flatten(0, 1)

        edges = graphs.workflow_edges(seen)

        def send(name: str, source: Tensor, target: Tensor, scale: float = 1) -> Tensor:
            if not edges[name].numel():
                return target
            return target.add(self.relations[name](source, len(target), edges[name]), alpha=scale)

        responses = send("wrote", hubs, responses)
        responses = send("agrees", responses, responses, 0.5)
        query = send("answers", responses, query, 0.5)
        query = send("offers", hubs, query, 1 / remembered.shape[1])
        responses = send("weighs", query, responses)
        hubs = send("asks", query, hubs)

        steps, stops = self.step(hubs.relu()), self.stop(responses.relu())
        added = torch.cat([steps.view(len(query), -1), stops.view(len(query), -1)], 1)
        # The critic does not shape the graph's encoding: its noise would drown the policy's signal.
        expected = self.critic(query.detach().relu())[:, 0]
        return torch.from_numpy(seen.gap) + 0.1 * added.tanh(), expected

    def _encode_history(self, graph: HistoryGraph) -> Tensor:
        queries, responses = self.past_query(graph.queries), self.past_response(graph.responses)
        responses = responses + self.relations["asked_of"](queries, len(responses), graph.asked_of)
        heard = self.relations["written_by"](
            responses, len(graph.hubs), graph.written_by, graph.closeness
        )
        return self.remembered(self.profile(graph.hubs) + heard / 8)

    def worth(self, known: Estimates, seen: Observation) -> np.ndarray:
        """`forward`, for deciding."""
        with torch.inference_mode():
            return self(known, seen)[0].numpy()


def new_garnet(seed: int = 0, typed: bool = True) -> GARNet:
    """A seeded network that leaves the caller's random numbers alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return GARNet(typed)
