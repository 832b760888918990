"""How hubs' replies relate on past queries: who fails together, and who gives the same reply."""

import numpy as np
from scipy.special import expit

from graph_agents.routing.memory.log import BLANK

# A query has a hidden ease, shared by all hubs. Five quadrature points stand for its normal law.
EASE, _weights = (a.astype(np.float32) for a in np.polynomial.hermite_e.hermegauss(5))
EASE_PRIOR = _weights / _weights.sum()

_SAMPLE = 3000
_PRIOR_PAIRS = 20


def right_by_ease(score: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """[queries, ease, hubs]: the chance of being right at each ease, averaging to `score`."""
    offsets = EASE[:, None] * slopes
    level = np.log(score / (1 - score)) * np.sqrt(1 + 0.35 * slopes**2)
    for _ in range(3):  # Newton's method
        right = expit(level[:, None] + offsets)
        level -= (EASE_PRIOR @ right - score) / (EASE_PRIOR @ (right * (1 - right)) + 1e-4)
    return expit(level[:, None] + offsets)


def fit_slopes(scores: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """How much each hub feels the hidden ease, so that hubs fail together as often as they did."""
    scores, expected = scores[-_SAMPLE:], expected[-_SAMPLE:]
    known = ~np.isnan(scores)

    def with_others(rest: np.ndarray, known: np.ndarray) -> np.ndarray:
        rest = np.where(known, rest, 0)
        return (rest * (rest.sum(-1, keepdims=True) - rest)).sum(0)

    seen = with_others(scores - expected, known)
    slopes = np.full(scores.shape[1], 2, np.float32)
    for _ in range(8):
        rest = right_by_ease(expected, slopes) - expected[:, None]
        implied = EASE_PRIOR @ with_others(rest, known[:, None])
        slopes = (slopes * (seen.clip(0) + 1) / (implied + 1)).clip(0.3, 4).astype(np.float32)
    return slopes


def blank_rates(replies: np.ndarray, among: np.ndarray) -> np.ndarray:
    """[queries, hubs]: 1 for a blank reply, 0 for an answer, NaN outside `among`."""
    return np.where(among & ~np.isnan(replies), replies == BLANK, np.nan).astype(np.float32)


def agreement_rates(replies: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How often two replies in `among` agree: by query [queries, 1], and by pair [hubs, hubs].

    A pair's figure is an exponent: where a typical pair differs with chance d, this pair differs
    with chance d ** exponent. So on yes-or-no questions all wrong answers agree, whoever gave them.
    """
    hubs = replies.shape[1]
    answered = among & (replies != BLANK)
    both = answered[:, :, None] & answered[:, None] & ~np.eye(hubs, dtype=bool)
    same = both & (replies[:, :, None] == replies[:, None])
    pairs = both.sum((1, 2))
    by_query = np.where(pairs > 0, same.sum((1, 2)) / pairs.clip(1), np.nan)
    typical = (same.sum() + 1) / (both.sum() + 2)
    by_pair = (same.sum(0) + _PRIOR_PAIRS * typical) / (both.sum(0) + _PRIOR_PAIRS)
    exponents = np.log1p(-by_pair) / np.log1p(-typical)
    return by_query[:, None].astype(np.float32), exponents.astype(np.float32)
