"""The probability of each closed choice, from a model's logits."""

import math
from collections.abc import Mapping

import torch

Tokens = tuple[int, ...]
_END = -1  # follows every choice, which tells "1" from the start of "12"


class ChoiceTree:
    """The choices' tokens form a tree, and only its forks need logits.

    One row of a batch covers every fork along a branch, so choices that part at one token, such
    as A, B and C, take one row between them.
    """

    def __init__(self, choices: Mapping[str, Tokens]) -> None:
        self._choices = {choice: (*tokens, _END) for choice, tokens in choices.items()}
        following: dict[Tokens, set[int]] = {}
        for tokens in self._choices.values():
            for place, token in enumerate(tokens):
                following.setdefault(tokens[:place], set()).add(token)
        self._forks = {prefix: then for prefix, then in following.items() if len(then) > 1}
        continued = {fork[:place] for fork in self._forks for place in range(len(fork))}
        self.branches = [fork for fork in self._forks if fork not in continued]
        self._shares: dict[Tokens, float] = {}

    def read(self, branch: Tokens, logits: torch.Tensor) -> None:
        """Take the last logits, (positions, vocabulary), of the prompt followed by `branch`."""
        for length in range(len(branch) + 1):
            if (fork := branch[:length]) not in self._forks:
                continue
            tokens = list(self._forks[fork] - {_END})
            scores = logits[length - len(branch) - 1].float()
            if _END in self._forks[fork]:  # a choice ends on any token that continues no other
                shares = scores.softmax(0)[tokens]
                self._shares[(*fork, _END)] = max(0.0, 1 - shares.sum().item())
            else:
                shares = scores[tokens].softmax(0)
            self._shares.update(zip([(*fork, t) for t in tokens], shares.tolist(), strict=True))

    def probabilities(self) -> dict[str, float]:
        """Once every branch is read: each choice's probability. They add up to one."""
        return {
            choice: math.prod(self._shares.get(tokens[: n + 1], 1.0) for n in range(len(tokens)))
            for choice, tokens in self._choices.items()
        }
