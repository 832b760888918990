"""One decision and one call, for chat: the backbones to try in turn until one of them answers."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage
from langchain_core.messages.ai import UsageMetadata
from langgraph.errors import GraphBubbleUp

from graph_agents.errors import BudgetExceededError, InputError, ModelError
from graph_agents.llm.failures import model_error
from graph_agents.llm.models import Model, ready_to_call
from graph_agents.llm.usage import Meter, Price, Usage, usage_of
from graph_agents.routing.deciding import Situation
from graph_agents.routing.memory.log import Hub
from graph_agents.routing.request import METADATA_KEY, UNSUITED, Request, author_of, handed_over
from graph_agents.routing.roles import EXECUTOR
from graph_agents.routing.spending import NO_ROOM, Allowance
from graph_agents.routing.trace import Decision

if TYPE_CHECKING:
    from graph_agents.routing.router import Router

logger = logging.getLogger(__name__)

DIAL_OPTIONS = ("cost_weight", "quality")


@dataclass
class Attempt:
    """One backbone's turn."""

    decision: Decision
    model: Model
    messages: list[BaseMessage]
    price: Price | None
    expected: Usage
    reply: Any = None  # as much as has been written

    def whole(self, reply: AIMessage | str) -> AIMessage:
        """The reply, with the decision and its usage on it."""
        self.reply = AIMessage(reply) if isinstance(reply, str) else reply
        last = self.last_chunk()
        fields = {
            "response_metadata": self.reply.response_metadata | last.response_metadata,
            "usage_metadata": last.usage_metadata or self.reply.usage_metadata,
        }
        return self.reply.model_copy(update=fields)

    def chunk(self, piece: AIMessage | str) -> AIMessageChunk:
        if isinstance(piece, str):
            piece = AIMessageChunk(content=piece)
        elif not isinstance(piece, AIMessageChunk):  # from a model that does not stream
            piece = AIMessageChunk(**piece.model_dump(exclude={"type"}))
        self.reply = piece if self.reply is None else self.reply + piece
        # The routed stream is not over until `last_chunk`, and it gives its chunks their id.
        return piece.model_copy(update={"chunk_position": None, "id": None})

    def last_chunk(self) -> AIMessageChunk:
        """The decision, and an estimate of usage if the model reported none."""
        used = self.used()
        record = {**self.decision, "cost": used.dollars, "estimated": used.estimated}
        counts = UsageMetadata(
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            total_tokens=used.tokens,
        )
        return AIMessageChunk(
            content="",
            response_metadata={METADATA_KEY: record},
            usage_metadata=counts if used.estimated else None,
            chunk_position="last",
        )

    def used(self) -> Usage:
        if self.reply is None:
            return self.expected  # the provider may have billed a call that failed
        return usage_of(self.messages, self.reply, self.price)


class SingleCall:
    """Loop over `next_attempt`, making each call inside `guarding`, until one returns."""

    def __init__(
        self, router: "Router", messages: list[BaseMessage], options: dict[str, Any]
    ) -> None:
        self._router, self._pool = router, router.pool
        self._options = {name: value for name, value in options.items() if value is not None}
        dial = {name: self._options.pop(name, None) for name in DIAL_OPTIONS}
        self._tools = tools = self._options.pop("tools", None)
        self._request = Request.of(messages, json.dumps(tools, default=str) if tools else "")
        allowed = self._pool.hubs_for(self._request, [EXECUTOR.name])
        weight = router.weight({"configurable": dial}, one_call=True)
        self._now = Situation(self._request.query, weight, allowed)
        # Since the user last spoke, newest first: a tool loop is one query, with one budget.
        self._turn = list(takewhile(lambda m: not isinstance(m, HumanMessage), reversed(messages)))
        self._spent = sum(map(_usage_on, self._turn), Usage())
        self._failure: ModelError | None = None

    def next_attempt(self) -> Attempt:
        allowance = Allowance(
            self._pool, [Meter(self._router.query_budget, self._spent), self._router.meter]
        )
        tokens = self._request.tokens
        hubs = [
            h for h in self._now.allowed if allowance.allows(allowance.expected(h.model, tokens))
        ]
        decision = self._decide(hubs)
        name = decision["model"]
        limit = allowance.reply_limit(name, tokens)
        try:
            model = self._bound(name, limit)
        except (ModelError, NotImplementedError) as error:
            self._failed(name, error)
            return self.next_attempt()
        messages, price = handed_over(self._request.messages, name), self._pool.price(name)
        return Attempt(decision, model, messages, price, allowance.expected(name, tokens, limit))

    @contextmanager
    def guarding(self, attempt: Attempt) -> Iterator[None]:
        """Meter the call. A failure is swallowed, unless part of the reply has gone out already."""
        with self._router.meter.reserve(attempt.expected) as reservation:
            try:
                yield
            except GraphBubbleUp:
                raise
            except Exception as error:
                failure = self._failed(attempt.decision["model"], error)
                if attempt.reply is not None:
                    raise failure from None
            finally:
                reservation.usage = attempt.used()
                self._spent += reservation.usage

    def _decide(self, hubs: Sequence[Hub]) -> Decision:
        began = next(filter(None, map(author_of, self._turn)), None)
        if began and (hub := Hub(EXECUTOR.name, began)) in hubs:
            return self._now.take(hub, "It began this tool loop.", self._router.trained)
        decision = self._router.choose(replace(self._now, allowed=hubs))
        if isinstance(decision, dict):
            return decision
        if len(hubs) < len(self._now.allowed):
            raise BudgetExceededError(NO_ROOM)
        raise self._failure or InputError(UNSUITED)

    def _bound(self, name: str, limit: int | None) -> Model:
        backbone, options = self._pool.backbones[name], self._options
        model: Any = ready_to_call(backbone.runnable, limit)
        if self._tools:
            return model.bind_tools(self._tools, **options)
        return model.bind(**options) if options and backbone.is_language_model else model

    def _failed(self, name: str, error: Exception) -> ModelError:
        self._failure = model_error(self._pool.backbones[name].model, error)
        self._now = replace(self._now, allowed=[h for h in self._now.allowed if h.model != name])
        logger.warning("Backbone %r failed. %s", name, self._failure)
        return self._failure


def _usage_on(message: BaseMessage) -> Usage:
    if not (isinstance(message, AIMessage) and author_of(message) and message.usage_metadata):
        return Usage()
    counts, cost = message.usage_metadata, message.response_metadata[METADATA_KEY]["cost"]
    return Usage(1, counts["input_tokens"], counts["output_tokens"], cost)
