"""What people would use in place of the labeler: two trained GNNs, and two text classifiers."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch_geometric.nn import GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import degree, to_torch_csr_tensor, to_undirected

from graph_agents.hardware import has_fast_bfloat16

HIDDEN = 128
MAX_EPOCHS = 200
CHECK_EVERY = 5
PATIENCE = 6  # checks with no gain on the validation nodes

Setting = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """A graph with all of its labels. A baseline reads only those of the rows it is given."""

    texts: Sequence[str]
    vectors: np.ndarray
    edges: np.ndarray
    labels: np.ndarray
    classes: int


class Baseline(Protocol):
    def tune(self, train: np.ndarray, validation: np.ndarray) -> Setting:
        """The setting that scores best on the validation rows."""

    def predict(self, known: np.ndarray, setting: Setting) -> np.ndarray:
        """Train on the known rows, and give every node a class."""


class Gnn:
    """A two-layer GCN, or GraphSAGE with mean aggregation, on the labeler's own embeddings."""

    GRID = tuple(
        {"standardise": standardise, "weight_decay": decay}
        for standardise, decays in ((False, (0, 5e-5, 5e-4)), (True, (5e-4, 5e-3, 5e-2)))
        for decay in decays
    )

    def __init__(self, task: Task, *, sage: bool) -> None:
        self._task, self._sage = task, sage
        size = len(task.labels)
        edges = to_undirected(torch.as_tensor(task.edges[:, :2].T).long(), num_nodes=size)
        if sage:
            weights = 1 / degree(edges[0], size)[edges[0]]
        else:
            edges, weights = gcn_norm(edges, num_nodes=size)
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
            self._adjacency = to_torch_csr_tensor(edges, weights, size)

    def tune(self, train: np.ndarray, validation: np.ndarray) -> Setting:
        tried = []
        for setting in self.GRID:
            scores: list[float] = []
            for guess in islice(self._train(train, setting), MAX_EPOCHS // CHECK_EVERY):
                scores.append(np.mean(guess[validation] == self._task.labels[validation]))
                if len(scores) - np.argmax(scores) > PATIENCE:
                    break
            epochs = (int(np.argmax(scores)) + 1) * CHECK_EVERY
            tried.append((max(scores), {**setting, "epochs": epochs}))
        return max(tried, key=lambda trial: trial[0])[1]

    def predict(self, known: np.ndarray, setting: Setting) -> np.ndarray:
        return next(islice(self._train(known, setting), setting["epochs"] // CHECK_EVERY - 1, None))

    def _train(self, rows: np.ndarray, setting: Setting) -> Iterator[np.ndarray]:
        """Yield every node's class after each few epochs."""
        torch.manual_seed(0)
        x = torch.as_tensor(self._task.vectors)
        if setting["standardise"]:
            x = (x - x.mean(0)) / (x.std(0) + 1e-6)
        # The first layer's aggregation has no weights, so it is done once.
        x = torch.cat([x, self._adjacency @ x], 1) if self._sage else self._adjacency @ x
        x = x.bfloat16() if has_fast_bfloat16(x.device) else x
        model = _Network(x.shape[1], self._task.classes, self._sage)
        optimizer = torch.optim.Adam(model.parameters(), 0.01, weight_decay=setting["weight_decay"])
        truth = torch.as_tensor(self._task.labels[rows]).long()
        while True:
            model.train()
            for _ in range(CHECK_EVERY):
                optimizer.zero_grad()
                nn.functional.cross_entropy(model(x, self._adjacency)[rows], truth).backward()
                optimizer.step()
            with torch.no_grad():
                guess = model.eval()(x, self._adjacency).argmax(1).numpy()
            yield guess


class _Network(nn.Module):
    """With a mean adjacency and a root weight, `GCNConv` is `SAGEConv` that projects first."""

    def __init__(self, width: int, classes: int, sage: bool) -> None:
        super().__init__()
        self.first = nn.Linear(width, HIDDEN)
        self.second = GCNConv(HIDDEN, classes, normalize=False)
        self.root = nn.Linear(HIDDEN, classes, bias=False) if sage else None

    def forward(self, x: torch.Tensor, adjacency: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", enabled=x.dtype == torch.bfloat16):
            hidden = self.first(x)
        hidden = nn.functional.dropout(hidden.relu().float(), 0.5, self.training)
        scores = self.second(hidden, adjacency)
        return scores if self.root is None else scores + self.root(hidden)


class Tfidf:
    """TF-IDF of the words, and logistic regression."""

    GRID = ({"C": 1}, {"C": 10}, {"C": 100}, {"C": 1000})

    def __init__(self, task: Task) -> None:
        self._labels = task.labels
        vectorizer = TfidfVectorizer(sublinear_tf=True, dtype=np.float32)
        self._words = vectorizer.fit_transform([f"{text} node" for text in task.texts])

    def tune(self, train: np.ndarray, validation: np.ndarray) -> Setting:
        def right(setting: Setting) -> int:
            return np.sum(self.predict(train, setting)[validation] == self._labels[validation])

        return max(self.GRID, key=right)

    def predict(self, known: np.ndarray, setting: Setting) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):  # of rare classes, and of the step limit
            model = LogisticRegression(**setting).fit(self._words[known], self._labels[known])
        return model.predict(self._words)


def baselines(task: Task) -> dict[str, Baseline]:
    return {
        "GCN": Gnn(task, sage=False),
        "GraphSAGE": Gnn(task, sage=True),
        "TF-IDF": Tfidf(task),
    }
