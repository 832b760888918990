"""Graph agents for LangChain and LangGraph: a retriever, a labeler and a router."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graph_agents.errors import BudgetExceededError as BudgetExceededError
    from graph_agents.errors import GraphAgentsError as GraphAgentsError
    from graph_agents.errors import InputError as InputError
    from graph_agents.errors import ModelError as ModelError
    from graph_agents.errors import StoreError as StoreError
    from graph_agents.llm.calls import Caller as Caller
    from graph_agents.llm.local import LocalChatModel as LocalChatModel
    from graph_agents.llm.models import load_model as load_model
    from graph_agents.llm.usage import Budget as Budget
    from graph_agents.llm.usage import Meter as Meter
    from graph_agents.llm.usage import Price as Price
    from graph_agents.llm.usage import Usage as Usage
    from graph_agents.stores.neo4j_loading import load_graph as load_graph
    from graph_agents.stores.opening import open_graph as open_graph
    from graph_agents.stores.protocol import GraphStore as GraphStore
    from graph_agents.vectors.embedding import Embedder as Embedder
    from graph_agents.vectors.index import build_index as build_index

# Each name loads on first use, so that importing the package loads no torch.
_MODULES = {
    "BudgetExceededError": "errors",
    "GraphAgentsError": "errors",
    "InputError": "errors",
    "ModelError": "errors",
    "StoreError": "errors",
    "Caller": "llm.calls",
    "LocalChatModel": "llm.local",
    "load_model": "llm.models",
    "Budget": "llm.usage",
    "Meter": "llm.usage",
    "Price": "llm.usage",
    "Usage": "llm.usage",
    "load_graph": "stores.neo4j_loading",
    "open_graph": "stores.opening",
    "GraphStore": "stores.protocol",
    "Embedder": "vectors.embedding",
    "build_index": "vectors.index",
}

__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
