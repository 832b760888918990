"""The workflow as a LangGraph: route, run the steps that are ready side by side, route again."""

import operator
from copy import deepcopy
from typing import TYPE_CHECKING, Annotated, Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, Command, Overwrite, Send

from graph_agents.errors import BudgetExceededError, GraphAgentsError, InputError, ModelError
from graph_agents.routing.memory.log import Hub, Kind
from graph_agents.routing.request import UNSUITED, Request
from graph_agents.routing.spending import NO_ROOM
from graph_agents.routing.trace import ROOT, Run, Step, Task, usage_of_steps
from graph_agents.routing.workflow.scheduler import Scheduler, new_task
from graph_agents.routing.workflow.step import step_node

if TYPE_CHECKING:
    from graph_agents.routing.router import Router

SCRIPT_KEY = "routing_script"  # calibration names the root task's steps in the config
_RECURSION_LIMIT = 100_000  # the masks end a workflow; LangGraph's default would cut it short
_NODES = {
    Kind.ANSWER: "executor",
    Kind.REVIEW: "executor",
    Kind.SPLIT: "planner",
    Kind.MERGE: "summarizer",
}


class WorkflowOutput(MessagesState):
    run: Run


class WorkflowState(WorkflowOutput):
    tasks: dict[str, Task]
    steps: Annotated[list[Step], operator.add]


def build_routed_workflow(
    router: "Router", *, checkpointer: Checkpointer = None
) -> CompiledStateGraph:
    """A graph from `messages` to `messages` and `run`, the trace.

    Each step is a node's update, so it streams and is checkpointed. A run's `configurable` may
    hold `cost_weight` or `quality`.
    """

    def begin(state: WorkflowState) -> dict[str, Any]:
        root = new_task(Request.of(state["messages"]).query)
        return {"tasks": {ROOT: root}, "steps": Overwrite([])}

    def route(state: WorkflowState, config: RunnableConfig) -> Command:
        tasks, steps = deepcopy(state["tasks"]), state["steps"]
        script = [Hub(*hub) for hub in config["configurable"].get(SCRIPT_KEY, ())]
        turn = Scheduler(router, state["messages"], tasks, steps, router.weight(config), script)
        if orders := turn.orders():
            nodes = (_NODES[turn.pool.roles[order["decision"]["role"]].effect] for order in orders)
            return Command(update={"tasks": tasks}, goto=list(map(Send, nodes, orders)))
        if tasks[ROOT]["answer"] is None and not (script and steps):
            raise _why_unanswered(steps, turn.lacked_budget)
        run = _run_of(tasks, steps)
        return Command(update={"tasks": tasks, "run": run, "messages": [AIMessage(run["answer"])]})

    builder = StateGraph(WorkflowState, input_schema=MessagesState, output_schema=WorkflowOutput)
    step_nodes = sorted(set(_NODES.values()))
    builder.add_node("begin", begin)
    builder.add_node("route", route, destinations=(*step_nodes, END))
    builder.add_edge(START, "begin")
    builder.add_edge("begin", "route")
    for name in step_nodes:
        builder.add_node(name, step_node(router))
        builder.add_edge(name, "route")
    graph = builder.compile(checkpointer, name="routed_workflow")
    return graph.with_config(recursion_limit=_RECURSION_LIMIT)


def _run_of(tasks: dict[str, Task], steps: list[Step]) -> Run:
    root, whole = tasks[ROOT], all(task["answer_step"] is not None for task in tasks.values())
    return Run(
        query=root["query"],
        answer=root["answer"] or "",
        answer_from=None if root["answer_step"] is None else steps[root["answer_step"]]["model"],
        status="ok" if whole else "partial",
        tasks=tasks,
        steps=steps,
        cost=usage_of_steps(steps).dollars,
    )


def _why_unanswered(steps: list[Step], lacked_budget: bool) -> GraphAgentsError:
    errors = [step["error"] for step in steps if step["error"]]
    if lacked_budget:
        return BudgetExceededError(" ".join([NO_ROOM, *errors[-1:]]))
    if errors:
        return ModelError(f"Every backbone that could answer failed. {errors[-1]}")
    return InputError(UNSUITED)
