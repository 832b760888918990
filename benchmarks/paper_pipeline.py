"""GNN-RAG's retrieval as its paper has it: PageRank's top 2,000, a GNN over all of them, paths.

It is given the gold entity, as in the paper. The network is one stage of ReaRev, at its width.
"""

import random

import numpy as np
import scipy.sparse
import torch
from scipy.sparse.csgraph import breadth_first_order
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from graph_agents import Embedder, GraphStore
from graph_agents.stores.exposure import words_of

TOP_NODES = 2_000
LAYERS = 3
WIDTH = 50
_RESTART, _ITERATIONS = 0.2, 10


class Reasoning(MessagePassing):
    """Each edge carries its relation, gated by an instruction and by its source's probability."""

    def __init__(self) -> None:
        super().__init__(aggr="sum")
        self.instruct = nn.Linear(384, WIDTH)
        self.relate = nn.Linear(2 * 384, WIDTH)
        self.combine = nn.Linear(2 * WIDTH, WIDTH)
        self.score = nn.Linear(WIDTH, 1)

    def forward(
        self, state, p, edge_index, edge_type, relations, question
    ) -> tuple[Tensor, Tensor]:
        gated = (self.relate(relations) * self.instruct(question)).relu()
        heard = self.propagate(edge_index, p=p[:, None], gated=gated[edge_type])
        state = self.combine(torch.cat([state, heard], -1)).relu()
        return state, self.score(state)[:, 0].log_softmax(0)

    def message(self, p_j: Tensor, gated: Tensor) -> Tensor:
        return p_j * gated


class PaperPipeline:
    def __init__(self, graph: GraphStore) -> None:
        table, self.embedder = graph.table([]), Embedder()
        self.names, count = table.keys, len(table.keys)
        self.rows = {name: i for i, name in enumerate(self.names)}
        source, target = np.r_[table.source, table.target], np.r_[table.target, table.source]
        types = np.r_[table.relation, table.relation + len(table.relations)]
        order = np.argsort(source, kind="stable")
        starts = np.r_[0, np.bincount(source, minlength=count).cumsum()]
        # Built from its parts, a matrix keeps parallel edges apart.
        self.typed = scipy.sparse.csr_array(
            (types[order] + 1, target[order], starts), (count, count)
        )
        share = (1 / np.diff(starts)[source]).astype(np.float32)
        self.walk = scipy.sparse.csr_array((share, (target, source)), (count, count))
        texts = torch.from_numpy(self.embedder.embed([*map(words_of, table.relations)]))
        self.relations = 10 * torch.block_diag(texts, texts)
        torch.manual_seed(0)
        self.layers = nn.ModuleList(Reasoning() for _ in range(LAYERS))

    @torch.no_grad()
    def retrieve(self, question: str, entity: str) -> list[list[str]]:
        """A shortest path to each candidate, best first, up to 0.95 of the probability."""
        nodes, edges = self._subgraph(entity)
        p = self._log_probabilities(self.embedder.embed_query(question), edges).exp().numpy()
        order = np.argsort(-p)
        _, before = breadth_first_order(edges, 0)
        paths = []
        for node in order[: np.searchsorted(p[order].cumsum(), 0.95) + 1][:50]:
            path = [node]
            while before[path[-1]] >= 0:
                path.append(before[path[-1]])
            paths.append([self.names[nodes[i]] for i in reversed(path)])
        return paths

    def train(self, rows: list[dict], epochs: int) -> None:
        optimiser = torch.optim.Adam(self.layers.parameters(), 3e-3)
        vectors = self.embedder.embed([row["question"] for row in rows])
        cases = []
        for row, vector in zip(rows, vectors, strict=True):
            nodes, edges = self._subgraph(row["entities"][0])
            if (wanted := np.isin(nodes, [self.rows[name] for name in row["answers"]])).any():
                cases.append((vector, edges, wanted))
        for epoch in range(epochs):
            for i, (vector, edges, wanted) in enumerate(
                random.Random(epoch).sample(cases, len(cases))
            ):
                (-self._log_probabilities(vector, edges)[wanted].mean()).backward()
                if i % 4 == 3:
                    nn.utils.clip_grad_norm_(self.layers.parameters(), 1.0)
                    optimiser.step()
                    optimiser.zero_grad()

    def _subgraph(self, entity: str) -> tuple[np.ndarray, scipy.sparse.csr_array]:
        """The seed comes first."""
        seed = self.rows[entity]
        rank = np.zeros(len(self.names), np.float32)
        rank[seed] = 1
        for _ in range(_ITERATIONS):
            rank = (1 - _RESTART) * (self.walk @ rank)
            rank[seed] += _RESTART
        top = np.argpartition(-rank, min(TOP_NODES, len(rank) - 1))[:TOP_NODES]
        nodes = np.r_[seed, top[top != seed]]
        return nodes, self.typed[nodes][:, nodes]

    def _log_probabilities(self, question: np.ndarray, edges: scipy.sparse.csr_array) -> Tensor:
        listed = edges.tocoo()
        edge_index = torch.from_numpy(np.array([listed.row, listed.col], np.int64))
        edge_type, asked = torch.from_numpy(listed.data - 1), 10 * torch.from_numpy(question)
        state, p = torch.zeros(edges.shape[0], WIDTH), torch.zeros(edges.shape[0])
        p[0] = 1
        for layer in self.layers:
            state, log_p = layer(state, p, edge_index, edge_type, self.relations, asked)
            p = log_p.exp()
        return log_p
