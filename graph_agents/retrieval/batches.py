"""Questions as padded tensors."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from graph_agents.retrieval import chain_model
from graph_agents.retrieval.word_space import WordSpace
from graph_agents.retrieval.words import FOCUS, OTHER

_MARKS = {FOCUS: chain_model.FOCUS_MARK, OTHER: chain_model.OTHER_MARK}


def embed_questions(space: WordSpace, questions: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor]:
    """Word vectors [B, T, D] and marks [B, T] for questions given as folded words."""
    marks = np.full((len(questions), max(map(len, questions))), chain_model.PADDING)
    for row, words in zip(marks, questions, strict=True):
        row[: len(words)] = [_MARKS.get(word, chain_model.WORD) for word in words]
    vectors = np.zeros((*marks.shape, chain_model.DIMENSIONS), np.float32)
    if plain := [word for words in questions for word in words if word not in _MARKS]:
        vectors[marks == chain_model.WORD] = space.vectors(plain)
    return torch.from_numpy(vectors), torch.from_numpy(marks)


def pad_chains(chains: Sequence[Sequence[Sequence[int]]]) -> Tensor:
    """[B, C, MAX_HOPS] steps, padded with -1, from each question's chains."""
    padded = np.full((len(chains), max(map(len, chains)), chain_model.MAX_HOPS), -1)
    for rows, listed in zip(padded, chains, strict=True):
        for row, chain in zip(rows, listed, strict=False):
            row[: len(chain)] = chain
    return torch.from_numpy(padded)
