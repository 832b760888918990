"""Graph agents for LangChain and LangGraph: a retriever, a labeler and a router."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graph_agents.errors import BudgetExceededError as BudgetExceededError
    from graph_agents.errors import GraphAgentsError as GraphAgentsError
    from graph_agents.errors import InputError as InputError
    from graph_agents.errors import ModelError as ModelError
    from graph_agents.errors import StoreError as StoreError
    from graph_agents.labeling.labeler import NodeLabeler as NodeLabeler
    from graph_agents.labeling.llm_planner import LlmPlanner as LlmPlanner
    from graph_agents.labeling.node_graph import build_node_graph as build_node_graph
    from graph_agents.labeling.result import LabelResult as LabelResult
    from graph_agents.labeling.run_graph import build_labeling_graph as build_labeling_graph
    from graph_agents.llm.calls import Caller as Caller
    from graph_agents.llm.local import LocalChatModel as LocalChatModel
    from graph_agents.llm.models import load_model as load_model
    from graph_agents.llm.usage import Budget as Budget
    from graph_agents.llm.usage import Meter as Meter
    from graph_agents.llm.usage import Price as Price
    from graph_agents.llm.usage import Usage as Usage
    from graph_agents.reports.curve import draw_curve as draw_curve
    from graph_agents.reports.evidence import draw_evidence as draw_evidence
    from graph_agents.reports.labels import draw_labels as draw_labels
    from graph_agents.reports.page import Page as Page
    from graph_agents.reports.workflow import draw_workflow as draw_workflow
    from graph_agents.retrieval.answer_graph import build_answer_graph as build_answer_graph
    from graph_agents.retrieval.options import SearchOptions as SearchOptions
    from graph_agents.retrieval.results import SearchResult as SearchResult
    from graph_agents.retrieval.retriever import GraphRetriever as GraphRetriever
    from graph_agents.routing.backbone import Backbone as Backbone
    from graph_agents.routing.chat import RoutedChatModel as RoutedChatModel
    from graph_agents.routing.memory.history import History as History
    from graph_agents.routing.middleware import RoutingMiddleware as RoutingMiddleware
    from graph_agents.routing.node import route_by as route_by
    from graph_agents.routing.replies import final_answer as final_answer
    from graph_agents.routing.replies import same_answer as same_answer
    from graph_agents.routing.roles import Role as Role
    from graph_agents.routing.router import Router as Router
    from graph_agents.routing.trace import Decision as Decision
    from graph_agents.routing.trace import Run as Run
    from graph_agents.routing.workflow.graph import build_routed_workflow as build_routed_workflow
    from graph_agents.stores.neo4j_loading import load_graph as load_graph
    from graph_agents.stores.opening import open_graph as open_graph
    from graph_agents.stores.protocol import GraphStore as GraphStore
    from graph_agents.stores.sample import SAMPLE_GRAPH as SAMPLE_GRAPH
    from graph_agents.vectors.embedding import Embedder as Embedder
    from graph_agents.vectors.index import build_index as build_index

# Each name loads on first use, so that importing the package loads no torch.
_MODULES = {
    "BudgetExceededError": "errors",
    "GraphAgentsError": "errors",
    "InputError": "errors",
    "ModelError": "errors",
    "StoreError": "errors",
    "NodeLabeler": "labeling.labeler",
    "LlmPlanner": "labeling.llm_planner",
    "build_node_graph": "labeling.node_graph",
    "LabelResult": "labeling.result",
    "build_labeling_graph": "labeling.run_graph",
    "Caller": "llm.calls",
    "LocalChatModel": "llm.local",
    "load_model": "llm.models",
    "Budget": "llm.usage",
    "Meter": "llm.usage",
    "Price": "llm.usage",
    "Usage": "llm.usage",
    "draw_curve": "reports.curve",
    "draw_evidence": "reports.evidence",
    "draw_labels": "reports.labels",
    "Page": "reports.page",
    "draw_workflow": "reports.workflow",
    "build_answer_graph": "retrieval.answer_graph",
    "SearchOptions": "retrieval.options",
    "SearchResult": "retrieval.results",
    "GraphRetriever": "retrieval.retriever",
    "Backbone": "routing.backbone",
    "RoutedChatModel": "routing.chat",
    "History": "routing.memory.history",
    "RoutingMiddleware": "routing.middleware",
    "route_by": "routing.node",
    "final_answer": "routing.replies",
    "same_answer": "routing.replies",
    "Role": "routing.roles",
    "Router": "routing.router",
    "Decision": "routing.trace",
    "Run": "routing.trace",
    "build_routed_workflow": "routing.workflow.graph",
    "load_graph": "stores.neo4j_loading",
    "open_graph": "stores.opening",
    "GraphStore": "stores.protocol",
    "SAMPLE_GRAPH": "stores.sample",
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
