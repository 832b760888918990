"""What one query may still spend, under its own budget and the router's."""

from collections.abc import Sequence

from graph_agents.llm.calls import EXPECTED_REPLY_TOKENS
from graph_agents.llm.usage import Meter, Usage
from graph_agents.routing.pool import Pool

NO_ROOM = "The budget has no room for a call that could answer."
_LONGEST_REPLY = 4096  # under a budget, for a model with no limit of its own
_LENGTH_FIELDS = ("max_tokens", "max_output_tokens", "max_new_tokens", "num_predict")


class Allowance:
    def __init__(self, pool: Pool, meters: Sequence[Meter]) -> None:
        self._pool = pool
        self._meters = [meter for meter in meters if meter.budget]
        self.held = Usage()  # for calls that are decided and not yet made

    def expected(self, model: str, input_tokens: int, output_tokens: int | None = None) -> Usage:
        output_tokens = output_tokens or min(EXPECTED_REPLY_TOKENS, self._longest(model))
        return Usage.of_call(input_tokens, output_tokens, self._pool.price(model), estimated=True)

    def allows(self, usage: Usage) -> bool:
        return all(meter.allows(self.held + usage) for meter in self._meters)

    def reply_limit(self, model: str, input_tokens: int, sharing: int = 1) -> int | None:
        """The longest reply that the budgets can pay for, were `sharing` calls to write one each.

        A model can be talked into writing without end, so a budget holds only with such a limit.
        """
        if not any(
            m.budget and (m.budget.tokens, m.budget.dollars) != (None, None) for m in self._meters
        ):
            return None
        limit, usual = self._longest(model), self.expected(model, input_tokens).output_tokens
        while limit > usual and not self.allows(
            self.expected(model, input_tokens, limit) * sharing
        ):
            limit = max(usual, int(limit * 0.8))
        return limit

    def _longest(self, model: str) -> int:
        limits = map(self._pool.backbones[model].trait, _LENGTH_FIELDS)
        return next((n for n in limits if isinstance(n, int) and n > 0), _LONGEST_REPLY)
