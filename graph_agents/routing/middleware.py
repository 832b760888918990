"""Routing for `create_agent`."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse

from graph_agents.routing.router import Router


class RoutingMiddleware(AgentMiddleware):
    """Sends each of an agent's model calls to the backbone that the router picks.

    The backbone that begins a tool loop sees it through. If one fails, the next best takes that
    call over, so no tool runs twice. When all have failed the error is raised, and a
    `ModelFallbackMiddleware` on either side of this one gets to use its own models.
    """

    def __init__(self, router: Router) -> None:
        super().__init__()
        self._model = router.as_chat_model()
        # An outer fallback retries with the same state and another model. Nothing on a request
        # says that it is such a retry, so the latest failures are remembered.
        self._failed: deque[tuple[Any, Any]] = deque(maxlen=256)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        with self._routed(request) as routed:
            return handler(routed)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        with self._routed(request) as routed:
            return await handler(routed)

    @contextmanager
    def _routed(self, request: ModelRequest) -> Iterator[ModelRequest]:
        if any(
            state is request.state and model is not request.model
            for state, model in self._failed.copy()
        ):
            yield request
            return
        try:
            yield request.override(model=self._model)
        except Exception:
            self._failed.append((request.state, request.model))
            raise
