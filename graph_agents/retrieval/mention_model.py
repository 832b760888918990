"""The network that tells which words of a question name something."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from graph_agents.retrieval.chain_model import SchemaTensors, WordEncoder

SHAPES = 4
_EDGE = 6


def shapes(questions: Sequence[Sequence[str]]) -> Tensor:
    """[B, T, SHAPES]: how each word is written, and whether capitals mean anything here."""
    found = np.zeros((len(questions), max(map(len, questions)), SHAPES), np.float32)
    for rows, words in zip(found, questions, strict=True):
        capitals = [word[0].isupper() for word in words[1:]]
        telling = any(capitals) and not all(capitals)
        rows[: len(words)] = [
            (telling and w[0].isupper(), telling and w.isupper(), any(map(str.isdigit, w)), telling)
            for w in words
        ]
    return torch.from_numpy(found)


class MentionModel(nn.Module):
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.from_start = nn.Embedding(_EDGE + 1, width)
        self.encoder = WordEncoder(width, 2, SHAPES + 1)
        self.head = nn.Linear(width, 1)
        nn.init.normal_(self.from_start.weight, std=0.3)

    def forward(
        self, words: Tensor, shapes: Tensor, padding: Tensor, schema: SchemaTensors
    ) -> Tensor:
        """[B, T] log-odds, from word vectors [B, T, D] and their `shapes`."""
        vocabulary = torch.cat([schema.names.flatten(0, 1), schema.targets[:, 0]])
        in_schema = (words @ vocabulary.T).amax(-1, keepdim=True)
        places = self.from_start(torch.arange(words.shape[1]).clamp(max=_EDGE))
        if self.training:
            words = words + 0.03 * torch.randn_like(words)
        x = self.encoder(words, 3 * torch.cat([shapes, in_schema], -1), places, padding)
        return self.head(x)[..., 0]
