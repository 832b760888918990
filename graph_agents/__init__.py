"""Graph agents for LangChain and LangGraph: a retriever, a labeler and a router."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graph_agents.errors import GraphAgentsError as GraphAgentsError

# Each name loads on first use, so that importing the package loads no torch.
_MODULES = {
    "GraphAgentsError": "errors",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
