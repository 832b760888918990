"""The router as a node of the user's own `StateGraph`, and the edge that follows it."""

from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, Literal

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from graph_agents.errors import InputError
from graph_agents.routing.trace import Decision

if TYPE_CHECKING:
    from graph_agents.routing.router import Router


def router_node(
    router: "Router", query_key: str, output_key: str, roles: Collection[str]
) -> Runnable[Any, dict[str, Decision]]:
    def route(state: Any, config: RunnableConfig) -> dict[str, Decision]:
        return {output_key: router.decide(_read(state, query_key), config, roles=roles)}

    return RunnableLambda(route, name="router")


def route_by(
    field: Literal["model", "role"] = "model", *, key: str = "route"
) -> Callable[[Any], str]:
    """A conditional edge to the node named after the backbone, or the role, that was decided."""

    def decided(state: Any) -> str:
        return _read(state, key)[field]

    return decided


def _read(state: Any, key: str) -> Any:
    value = state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)
    if value is None:
        raise InputError(f"The graph's state has no {key!r}: add it to the state's schema.")
    return value
