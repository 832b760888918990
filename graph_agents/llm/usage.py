"""What model calls used and cost, and the budget that stops them."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import BaseMessage

from graph_agents.errors import BudgetExceededError, InputError
from graph_agents.llm.text import as_messages, estimate_tokens

_TOKENS_AROUND_MESSAGE = 4


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float


@dataclass(frozen=True)
class Usage:
    """Calls and tokens. Add them with `+`, scale them with `*`, and save them with `asdict`."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float | None = 0.0  # None when a model's price is not known
    estimated: bool = False  # a model reported no usage, so its tokens were estimated

    @classmethod
    def of_call(
        cls, input_tokens: int, output_tokens: int, price: Price | None, *, estimated: bool
    ) -> "Usage":
        """One call, priced if the price is known."""
        cost = (input_tokens * price.input + output_tokens * price.output) / 1e6 if price else None
        return cls(1, input_tokens, output_tokens, cost, estimated)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.dollars is None or other.dollars is None else self.dollars + other.dollars,
            self.estimated or other.estimated,
        )

    def __mul__(self, times: int) -> "Usage":
        return replace(
            self,
            calls=self.calls * times,
            input_tokens=self.input_tokens * times,
            output_tokens=self.output_tokens * times,
            dollars=None if self.dollars is None else self.dollars * times,
        )

    def __str__(self) -> str:
        cost = f", ${self.dollars:,.4f}" if self.dollars else ""
        about = "about " if self.estimated else ""
        return f"{self.calls:,} call{'s' * (self.calls != 1)}, {about}{self.tokens:,} tokens{cost}"


def expected_usage(
    prompt: LanguageModelInput, output_tokens: int, price: Price | None = None
) -> Usage:
    """An estimate of one call, before it is made."""
    tokens = sum(estimate_tokens(m.text) + _TOKENS_AROUND_MESSAGE for m in as_messages(prompt))
    return Usage.of_call(tokens, output_tokens, price, estimated=True)


def usage_of(
    prompt: LanguageModelInput, reply: BaseMessage | str, price: Price | None = None
) -> Usage:
    """What a finished call used: as the model reported it, or else estimated and flagged."""
    counts = getattr(reply, "usage_metadata", None)
    if counts and counts["input_tokens"] + counts["output_tokens"]:
        return Usage.of_call(
            counts["input_tokens"], counts["output_tokens"], price, estimated=False
        )
    written = reply if isinstance(reply, str) else str(reply.content)
    if tool_calls := getattr(reply, "tool_calls", None):
        written += json.dumps(tool_calls, default=str)
    return expected_usage(prompt, max(1, estimate_tokens(written)), price)


@dataclass(frozen=True)
class Budget:
    """Upper limits; None means no limit. A limit in dollars needs every model's price."""

    calls: int | None = None
    tokens: int | None = None
    dollars: float | None = None

    def __post_init__(self) -> None:
        if not all(limit is None or limit >= 0 for limit in vars(self).values()):
            raise InputError(f"A budget cannot be negative, got {self}.")

    def passed_by(self, usage: Usage) -> str | None:
        """The limit that this usage passes, in words, if any."""
        if self.dollars is not None and usage.dollars is None:
            raise InputError("A budget in dollars needs the model's price.")
        for unit, limit in vars(self).items():
            if limit is not None and round(getattr(usage, unit), 9) > limit:
                return f"{limit:,} {unit}"
        return None


DEFAULT_JOB_CAP = Budget(calls=500, tokens=500_000)


@dataclass
class Reservation:
    """Room held for one call. Set `usage` to what the call really used."""

    usage: Usage


class Meter:
    """Adds up usage and refuses a call that would pass the budget. Safe across threads.

    Args:
        budget: None counts without limit, and holds a bulk job to the default cap.
        spent: Usage so far, to carry on from a checkpoint.
    """

    shared_methods: ClassVar[tuple[str, ...]] = ("_hold", "_settle")

    def __init__(self, budget: Budget | None = None, spent: Usage | None = None) -> None:
        self.budget = budget
        self.usage = spent or Usage()
        self._in_flight: dict[int, Usage] = {}
        self._tickets = 0
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy charges the calls in flight, such as a killed worker's, as if they had failed."""
        with self._lock:
            return Meter, (self.budget, sum(self._in_flight.values(), self.usage))

    def check_job(self, job: str, estimate: Usage) -> None:
        """Stop a bulk job before it spends, if it is past the default cap and has no budget."""
        if self.budget is None and (limit := DEFAULT_JOB_CAP.passed_by(estimate)):
            raise BudgetExceededError(
                f"{job} would take {estimate}, past the default cap of {limit}. "
                "Nothing was spent: give a budget to go ahead."
            )

    def allows(self, estimate: Usage) -> bool:
        """Whether the budget has room for this, beside the calls in flight."""
        with self._lock:
            return self._limit_passed(estimate) is None

    @contextmanager
    def reserve(self, estimate: Usage) -> Iterator[Reservation]:
        """Hold room for a call, or raise `BudgetExceededError`.

        A call that fails is charged its estimate, because a provider may have billed it.
        """
        ticket, reservation = self._hold(estimate), Reservation(estimate)
        try:
            yield reservation
        finally:
            self._settle(ticket, reservation.usage)

    def _hold(self, estimate: Usage) -> int:
        with self._lock:
            if limit := self._limit_passed(estimate):
                raise BudgetExceededError(
                    f"The next call would pass the budget of {limit} (used: {self.usage})."
                )
            self._tickets += 1
            self._in_flight[self._tickets] = estimate
            return self._tickets

    def _settle(self, ticket: int, usage: Usage) -> None:
        with self._lock:
            del self._in_flight[ticket]
            self.usage += usage

    def _limit_passed(self, estimate: Usage) -> str | None:
        if self.budget is None:
            return None
        return self.budget.passed_by(sum(self._in_flight.values(), self.usage + estimate))
