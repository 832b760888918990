"""Carrying out one step. A model that fails gives a step with an error, so the workflow goes on."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from graph_agents.errors import BudgetExceededError, GraphAgentsError
from graph_agents.llm.calls import EXPECTED_REPLY_TOKENS, Caller, Reply
from graph_agents.llm.usage import expected_usage
from graph_agents.routing.memory.log import Kind
from graph_agents.routing.trace import Step
from graph_agents.routing.workflow.prompts import sub_queries
from graph_agents.routing.workflow.scheduler import Order

if TYPE_CHECKING:
    from graph_agents.routing.router import Router


def step_node(router: "Router") -> Runnable[Order, dict[str, Any]]:
    def call(order: Order, config: RunnableConfig) -> dict[str, Any]:
        with _attempt(router, order) as attempt:
            attempt.keep(
                attempt.caller().ask(order["prompt"], config, max_tokens=order["max_tokens"])
            )
        return attempt.update

    async def acall(order: Order, config: RunnableConfig) -> dict[str, Any]:
        with _attempt(router, order) as attempt:
            caller = await asyncio.to_thread(attempt.caller)  # a local model loads here
            attempt.keep(await caller.aask(order["prompt"], config, max_tokens=order["max_tokens"]))
        return attempt.update

    return RunnableLambda(call, acall, name="step")


class _NotCalledError(GraphAgentsError):
    """The step failed before anything could be billed."""


class _Attempt:
    def __init__(self, router: "Router", order: Order) -> None:
        self._router, self._order, self._pool = router, order, router.pool
        self._name = order["decision"]["model"]
        self._backbone = self._pool.backbones.get(self._name)  # a checkpoint can outlive it
        self.price = self._pool.price(self._name) if self._backbone else None
        self.update: dict[str, Any] = {}

    def caller(self) -> Caller:
        if self._backbone is None:
            raise _NotCalledError(f"{self._name} was removed before its step ran.")
        return Caller(self._backbone.runnable, meter=self._router.meter, price=self.price)

    def keep(self, reply: Reply, error: str | None = None) -> None:
        splits = self._pool.roles[self._order["decision"]["role"]].effect == Kind.SPLIT
        if not error and not reply.text:
            error = f"{self._name} returned nothing."
        elif not error and splits and len(sub_queries(reply.text)) < 2:
            error = "The plan has fewer than two questions."
        step = Step(
            **self._order["decision"],
            task=self._order["task"],
            reply=reply.text,
            error=error,
            input_tokens=reply.usage.input_tokens,
            output_tokens=reply.usage.output_tokens,
            cost=reply.usage.dollars,
            estimated=reply.usage.estimated
            or bool(self._backbone and self._backbone.price is None),
        )
        self.update = {"steps": [step]}


@contextmanager
def _attempt(router: "Router", order: Order) -> Iterator[_Attempt]:
    attempt = _Attempt(router, order)
    try:
        yield attempt
    except (BudgetExceededError, _NotCalledError) as error:
        # Since this was ordered, another query spent the room or the backbone was removed.
        attempt.keep(Reply(""), str(error))
    except GraphAgentsError as error:
        # As the meter does, charge a failed call its estimate: the provider may have billed it.
        written = order["max_tokens"] or EXPECTED_REPLY_TOKENS
        attempt.keep(Reply("", expected_usage(order["prompt"], written, attempt.price)), str(error))
