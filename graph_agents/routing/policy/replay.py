"""The environment that replays recorded replies, for thousands of queries at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from graph_agents.routing.memory.estimates import Estimates
from graph_agents.routing.memory.estimator import Study
from graph_agents.routing.memory.log import Kind
from graph_agents.routing.policy.garnet import GARNet
from graph_agents.routing.policy.graphs import Observation, observe
from graph_agents.routing.policy.lookahead import CALL_PENALTY
from graph_agents.routing.policy.process import MAX_OPINIONS, State

_CELLS_AT_ONCE = 500_000  # the opening lookahead holds hubs ** 3 numbers for each state

Actor = Callable[[Observation], np.ndarray]


@dataclass(frozen=True)
class Turn:
    episodes: np.ndarray  # which episodes were still going
    state: State
    seen: Observation
    actions: np.ndarray


@dataclass(frozen=True)
class Episodes:
    steps: np.ndarray  # [B, MAX_OPINIONS]: the hubs called, then -1
    answer: np.ndarray  # [B]: the hub whose answer stands


@dataclass(frozen=True)
class Replay:
    """Playing needs no scores. A split is one step here, whose record covers all that followed."""

    known: Estimates
    replies: np.ndarray  # [Q, H]
    available: np.ndarray  # [Q, H]

    def start(self, rows: np.ndarray, weights: np.ndarray) -> State:
        return State(
            rows=rows,
            weights=weights.astype(np.float32),
            allowed=self.available[rows],
            may_compare=~np.isnan(self.replies[rows]).all(1),
            merging=np.zeros(len(rows), bool),
            asked=np.empty((len(rows), 0), int),
            replies=np.empty((len(rows), 0), np.float32),
        )

    def play(
        self,
        act: Actor,
        state: State,
        turns: list[Turn] | None = None,
        first: np.ndarray | None = None,
    ) -> Episodes:
        """Play to the end, adding to `turns` if given. `first` forces the first actions."""
        hubs = len(self.known.kinds)
        steps, answer = np.full((len(state), MAX_OPINIONS), -1), np.empty(len(state), int)
        going = np.arange(len(state))
        while len(going):
            if first is None:
                seen = self._observe(state)
                actions = act(seen)
                if turns is not None:
                    turns.append(Turn(going, state, seen, actions))
            else:
                actions, first = first, None
            stops = actions >= hubs
            answer[going] = actions
            answer[going[stops]] = state.asked[stops, actions[stops] - hubs]
            if not stops.all():
                steps[going[~stops], state.asked.shape[1]] = actions[~stops]

            replied = actions < self.known.answering
            going, state, actions = going[replied], state.take(replied), actions[replied]
            replies = np.column_stack([state.replies, self.replies[state.rows, actions]])
            state = replace(state, asked=np.column_stack([state.asked, actions]), replies=replies)
        return Episodes(steps, answer)

    def sweep(self, policy: GARNet, rows: np.ndarray, weights: np.ndarray) -> Episodes:
        """The policy's best play for each row at each weight, which are the first two axes."""
        played = [
            self.play(
                lambda seen: policy.worth(self.known, seen).argmax(1),
                self.start(part.repeat(len(weights)), np.tile(weights, len(part))),
            )
            for part in np.array_split(rows, min(len(rows), len(rows) * len(weights) // 4096 + 1))
        ]
        return Episodes(
            np.concatenate([p.steps for p in played]).reshape(len(rows), len(weights), -1),
            np.concatenate([p.answer for p in played]).reshape(len(rows), len(weights)),
        )

    def _observe(self, state: State) -> Observation:
        size = self.known.answering ** (2 if state.asked.shape[1] else 3) + 1000
        parts = min(len(state), len(state) * size // _CELLS_AT_ONCE + 1)
        chunks = np.array_split(np.arange(len(state)), parts)
        return Observation.join([observe(self.known, state.take(chunk)) for chunk in chunks])


@dataclass(frozen=True)
class ScoredReplay(Replay):
    """A replay that also pays and scores, for training."""

    scores: np.ndarray  # [Q, H]
    costs: np.ndarray

    @classmethod
    def of(cls, study: Study) -> "ScoredReplay":
        """A query with replies to compare offers the hubs it met. Any other offers all of them,
        and an outcome that is not on record is its estimate: so sparse logs can be replayed."""
        known, tried = study.known, ~np.isnan(study.scores)
        answers = known.kinds == Kind.ANSWER
        compared = (~np.isnan(study.replies[:, answers])).sum(1, keepdims=True) > 1
        return cls(
            known,
            replies=np.where(compared, study.replies, np.nan),
            available=tried | ~compared | (known.kinds >= Kind.SPLIT),
            scores=np.where(tried, study.scores, known.score),
            costs=np.where(np.isnan(study.costs), known.cost, study.costs),
        )

    def outcome(self, rows: np.ndarray, played: Episodes) -> tuple[np.ndarray, np.ndarray]:
        """Each episode's score, and the cost of every call in it. `rows` broadcasts to `answer`."""
        costs = np.where(played.steps >= 0, self.costs[rows[..., None], played.steps], 0)
        return self.scores[rows, played.answer], costs.sum(-1)

    def returns(self, rows: np.ndarray, weights: np.ndarray, played: Episodes) -> np.ndarray:
        score, cost = self.outcome(rows, played)
        return score - weights * cost - CALL_PENALTY * (played.steps >= 0).sum(-1)
