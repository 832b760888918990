"""The outer graph: prepare -> layer, again and again -> consult -> report -> review."""

import logging
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer
from typing_extensions import TypedDict  # pydantic needs this one to serve schemas on Python 3.11

from graph_agents.errors import InputError
from graph_agents.labeling.memory import Memory, new_memory
from graph_agents.labeling.result import LabelResult, assemble
from graph_agents.labeling.review import reviewed
from graph_agents.labeling.trust import Trust
from graph_agents.llm.usage import Meter, Usage

if TYPE_CHECKING:
    from graph_agents.labeling.labeler import NodeLabeler

MAX_LAYERS = 10

logger = logging.getLogger(__name__)


class RunInput(TypedDict, total=False):
    nodes: list[str] | None  # the ids to label; by default every node with no label


class RunOutput(TypedDict, total=False):
    result: dict[str, Any]  # the fields of `LabelResult`


class RunState(RunInput, RunOutput, total=False):
    digest: str  # of the graph that the run began on
    layer: int  # how many are finished
    memories: dict[str, Memory]
    trust: Trust | None
    usage: dict[str, Any]


def build_labeling_graph(
    labeler: "NodeLabeler", *, review: int = 0, checkpointer: Checkpointer = None
) -> CompiledStateGraph[Any, Any, Any, Any]:
    """The graph behind `NodeLabeler.run`. It takes `{}` or `{"nodes": ids}`.

    Args:
        review: Interrupt at the end to show a person this many of the least sure nodes. Resume
            with `{"labels": {id: label}}`. It needs a checkpointer, unless a server supplies one.
    """
    rounds = labeler.rounds

    def meter(state: RunState) -> Meter:
        return Meter(labeler.budget, Usage(**state["usage"]))

    def prepare(state: RunState) -> RunState:
        graph = labeler.read()
        rows = graph.rows_to_label(state.get("nodes"))
        if labeler.uses_llm:
            estimate = labeler.estimate_for(len(rows))
            logger.info("Labelling %s nodes takes at most %s.", f"{len(rows):,}", estimate)
            Meter(labeler.budget).check_job("Labelling", estimate)
        labeler.study(graph.digest)
        memories = {graph.ids[row]: new_memory(graph.ids[row], graph.texts[row]) for row in rows}
        return RunState(
            nodes=None,  # or the thread's next run would inherit them
            digest=graph.digest,
            layer=0,
            memories=memories,
            trust=None,
            usage=asdict(Usage()),
        )

    def layer(state: RunState, config: RunnableConfig) -> RunState:
        study, spent, number = labeler.study(state["digest"]), meter(state), state["layer"] + 1
        memories = rounds.run_layer(study, state["memories"], number, labeler.asker(spent), config)
        return RunState(layer=number, memories=memories, usage=asdict(spent.usage))

    def consult(state: RunState, config: RunnableConfig) -> RunState:
        study, spent = labeler.study(state["digest"]), meter(state)
        calls, llm = labeler.estimate_for(len(state["memories"])).calls, labeler.asker(spent)
        assert llm is not None
        memories, trust = rounds.consult(study, state["memories"], calls, llm, config)
        return RunState(memories=memories, trust=trust, usage=asdict(spent.usage))

    def report(state: RunState) -> RunState:
        study, memories = labeler.study(state["digest"]), list(state["memories"].values())
        result = assemble(study, memories, labeler.precision, state["trust"], state["usage"])
        return RunState(result=vars(result), memories={})

    def ask_person(state: RunState) -> RunState:
        return RunState(result=vars(reviewed(LabelResult(**state["result"]), review)))

    def after_layer(state: RunState) -> str:
        active = not all(memory["done"] for memory in state["memories"].values())
        if active and state["layer"] < rounds.layers(labeler.study(state["digest"])):
            return "layer"
        return "consult" if labeler.uses_llm and not rounds.paper else "report"

    if review < 0:
        raise InputError("review is a number of nodes, 0 or more.")
    builder = StateGraph(RunState, input_schema=RunInput, output_schema=RunOutput)
    builder.add_node(prepare).add_node(layer).add_node(consult).add_node(report)
    builder.add_edge(START, "prepare").add_edge("prepare", "layer").add_edge("consult", "report")
    if review:
        builder.add_node("review", ask_person).add_edge("report", "review")
    builder.add_conditional_edges("layer", after_layer, ["layer", "consult", "report"])
    compiled = builder.compile(checkpointer=checkpointer, name="node_labelling")
    return compiled.with_config(recursion_limit=MAX_LAYERS + 10)
