"""All that the policy knows about a batch of queries before any model is called."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Estimates:
    """Q queries, H hubs of which the first M reply with answers, Z eases, K similar queries."""

    kinds: np.ndarray  # [H]
    counts: np.ndarray  # [H]: outcomes on record
    score: np.ndarray  # [Q, H], from 0 to 1
    cost: np.ndarray  # [Q, H], in units of the best single model's mean cost

    comparable: np.ndarray  # [Q]: right replies agree here, so a second opinion says something
    right_by_ease: np.ndarray  # [Q, Z, M]
    blank_if_right: np.ndarray  # [Q, M]
    blank_if_wrong: np.ndarray  # [Q, M]
    wrong_agree: np.ndarray  # [Q]: the chance that two wrong answers are the same
    pair_exponents: np.ndarray  # [M, M]: see `agreement_rates`

    past_closeness: np.ndarray  # [Q, K], from 0 to 1. K is 0 without history.
    past_scores: np.ndarray  # [Q, K, H], NaN where a hub was not tried

    @property
    def answering(self) -> int:
        return len(self.pair_exponents)
