"""Message passing over the fetched subgraph, which gives each node its own probability.

The subgraph is unrolled: a node appears once for each hop of each chain that reaches it. Along an
edge u -> v flow a state and `kept`, the log-probability that the walk is still on a wanted node:

    state_v = relu(W [mean_u state_u, hop_v, x_v])
    kept_v  = max_u kept_u + logsigmoid(gate(state_v, x_v))

`hop` holds the question's instruction for the hop and the relation's text embedding, and `x` what
is known of the node without knowing who it is. The answer's path is the one that carries `kept`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, relu
from torch_geometric.nn import MessagePassing

from graph_agents.retrieval.chain_model import DIMENSIONS

TYPE_FIT, BEST_TYPE_FIT, IS_SEED, SUPPORT, CROWD = range(5)
FEATURES = 5


class Subgraph(NamedTuple):
    """N unrolled nodes in H hops, of any number of chains and questions."""

    x: Tensor  # [N, FEATURES]
    hop: Tensor  # [N], into the two tensors below
    instructions: Tensor  # [H, width]
    relations: Tensor  # [H, D], negated against the edge
    edge_index: list[Tensor]  # [2, E] for each depth


class Hop(MessagePassing):
    def __init__(self) -> None:
        super().__init__(aggr=["max", "mean"])

    def forward(self, x: Tensor, edge_index: Tensor) -> tuple[Tensor, Tensor]:
        """From [kept, state] rows: the best `kept` and the mean state that reach each node."""
        best, mean = self.propagate(edge_index, x=x).chunk(2, -1)
        return best[:, 0], mean[:, 1:]


class NodeModel(nn.Module):
    """Untrained, it drops nodes of a type other than the one asked for, and favours support."""

    def __init__(self, instruction_width: int = 128, width: int = 12) -> None:
        super().__init__()
        self.hop = Hop()
        self.of_question = nn.Linear(instruction_width, width)
        self.of_relation = nn.Linear(DIMENSIONS, width)
        self.of_node = nn.Linear(FEATURES, width)
        self.carry = nn.Linear(width, width, bias=False)
        self.gate = nn.Linear(width, 1)
        self.readout = nn.Linear(width, 1)
        self.sharpness = nn.Parameter(torch.ones(()))
        for parameter in (*self.gate.parameters(), *self.readout.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, graph: Subgraph) -> tuple[Tensor, Tensor]:
        """Each node's `kept`, and its correction to the log-odds of being an answer."""
        x = graph.x
        hops = (0.1 * self.of_question(graph.instructions)).tanh() * self.of_relation(
            graph.relations
        )
        own = hops[graph.hop] + self.of_node(x)
        named = (20 * (x[:, BEST_TYPE_FIT] - 0.55)).sigmoid()
        prior = 6 - 40 * named * relu(x[:, BEST_TYPE_FIT] - x[:, TYPE_FIT] - 0.1)
        kept, state = torch.zeros(len(x)), torch.zeros_like(own)
        for edge_index in graph.edge_index:
            best, heard = self.hop(torch.cat([kept[:, None], state], 1), edge_index)
            reached = torch.zeros(len(x), dtype=torch.bool).index_fill(0, edge_index[1], True)
            new = relu(own + self.carry(heard))
            kept = torch.where(reached, best + logsigmoid(prior + 4 * self.gate(new)[:, 0]), kept)
            state = torch.where(reached[:, None], new, state)
        return kept, self.readout(state)[:, 0] + 0.1 * x[:, SUPPORT]

    def log_odds(self, probability: Tensor, correction: Tensor) -> Tensor:
        """The sigmoid head: each node is an answer or not, whatever the others are."""
        return self.sharpness * probability.logit(eps=1e-4) + correction
