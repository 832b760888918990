"""One node's state machine, plan -> act -> remember, and running it for many nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict

from langchain_core.runnables.config import ContextThreadPoolExecutor
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from graph_agents.errors import BudgetExceededError, InputError, ModelError
from graph_agents.labeling import evidence_planner
from graph_agents.labeling.asking import Asker, ModelDownError
from graph_agents.labeling.memory import PREDICT, Action, Memory, Planner, View, with_finding

CONCURRENCY = 8  # nodes that may wait on the LLM at once, unless the config says otherwise

NodeGraph = CompiledStateGraph[Any, View, Any, Any]
Turn = tuple[Memory, View]


class NodeState(TypedDict, total=False):
    memory: Memory
    plan: list[str]
    draft: Memory  # the memory with what this layer has found so far


def build_node_graph(
    planner: Planner = evidence_planner.plan_by_evidence,
    actions: Mapping[str, Action] | None = None,
) -> NodeGraph:
    """One layer of one node: `graph.invoke({"memory": memory}, context=view)`.

    A model call that fails or is over budget costs only this node that step, and is noted in its
    memory. A node with no label after the last layer takes the evidence's.

    Args:
        actions: Added to the built-in ones, or in their place.
    """
    table = {**evidence_planner.ACTIONS, **(actions or {})}

    def plan(state: NodeState, runtime: Runtime[View]) -> NodeState:
        memory = state["memory"]
        try:
            return {"plan": list(planner(memory, runtime.context)), "draft": memory}
        except (ModelError, BudgetExceededError) as error:
            return {"plan": [], "draft": _after_failure(memory, error)}

    def act(state: NodeState, runtime: Runtime[View]) -> NodeState:
        draft, view = state["draft"], runtime.context
        for name in state["plan"]:
            if name not in table:
                raise InputError(f"The planner chose {name!r}; the actions are {', '.join(table)}.")
            try:
                draft = with_finding(draft, name, table[name](draft, view), view.classes)
            except (ModelError, BudgetExceededError) as error:
                draft = _after_failure(draft, error)
        return {"draft": draft}

    def remember(state: NodeState, runtime: Runtime[View]) -> NodeState:
        memory, view = state["draft"], runtime.context
        if view.is_last and memory["label"] is None:
            finding = evidence_planner.predict(memory, view)
            memory = with_finding(memory, PREDICT, finding, view.classes)
        return {"memory": {**memory, "actions": [*memory["actions"], state["plan"]]}}

    builder = StateGraph(NodeState, context_schema=View)
    builder.add_sequence([plan, act, remember]).add_edge(START, "plan")
    return builder.compile(checkpointer=False, name="node_agent")


class Agent:
    """A node graph that can be sent to a worker, which compiles it for itself."""

    def __init__(self, planner: Planner, actions: Mapping[str, Action] | None = None) -> None:
        self._parts = planner, actions
        self.graph = build_node_graph(planner, actions)

    def __reduce__(self) -> tuple[Any, ...]:
        return Agent, self._parts


def run_nodes(
    agent: Agent, llm: Asker | None, concurrency: int | None, turns: Sequence[Turn]
) -> list[Memory]:
    """Run nodes against a frozen snapshot. No turn depends on another, so any order will do."""
    graph = agent.graph

    def run(turn: Turn) -> Memory:
        memory, view = turn
        view = replace(view, llm=llm) if llm else view
        return graph.invoke({"memory": memory}, {"recursion_limit": 10}, context=view)["memory"]

    threads = concurrency or (CONCURRENCY if llm else 1)  # they pay only while nodes wait
    if threads == 1:
        return [run(turn) for turn in turns]
    with ContextThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, turns))


def _after_failure(memory: Memory, error: Exception) -> Memory:
    if isinstance(error, ModelDownError):
        raise error
    return {**memory, "error": str(error)}
