"""`NodeLabeler`: a label, a confidence and the evidence for every node that has no label."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import patch_config
from langchain_core.tools import BaseTool

from graph_agents.errors import InputError
from graph_agents.files.saving import PathLike
from graph_agents.labeling import trust
from graph_agents.labeling.asking import TYPICAL_PROMPT_TOKENS, Asker
from graph_agents.labeling.classes import ClassList
from graph_agents.labeling.memory import Action, Memory, Planner, new_memory
from graph_agents.labeling.node_graph import run_nodes
from graph_agents.labeling.result import LabelResult, abstaining, abstention_threshold
from graph_agents.labeling.rounds import STOP, Rounds
from graph_agents.labeling.run_graph import MAX_LAYERS, build_labeling_graph
from graph_agents.labeling.snapshot import Snapshot
from graph_agents.labeling.study import Study
from graph_agents.labeling.text_graph import (
    GUESS_SUFFIX,
    Newcomer,
    TextGraph,
    joined,
    read_graph,
    read_newcomer,
)
from graph_agents.labeling.tool import labeler_tool
from graph_agents.llm.calls import EXPECTED_CHOICE_TOKENS, Caller
from graph_agents.llm.models import ModelSpec
from graph_agents.llm.usage import Budget, Meter, Price, Usage
from graph_agents.parallel.workers import Workers
from graph_agents.stores.opening import open_graph
from graph_agents.stores.protocol import GraphStore
from graph_agents.vectors.embedding import Embedder


class NodeLabeler:
    """Labels a graph's nodes from its known labels, its texts and its links.

    The graph is first read when it is needed, and is written only by `write_back`.

    Args:
        graph: Anything that `open_graph` takes, or a graph as `read` returned it.
        label: The property that holds known labels, or the relation from a node to its class.
            By default label, class, category or topic.
        text: The properties that hold text. By default the usual ones, such as title and text.
        classes: Names of classes, or names with descriptions. With these no label is needed.
        llm: Asked about the least sure nodes, if it passes a test on the known labels.
        planner: "evidence", "llm" (the paper), an `LlmPlanner`, or your own function.
        actions: Your own actions, by name.
        layers: The most rounds in which nodes hear from each other.
        precision: Abstain on enough nodes for this share of the labels to be right.
        budget: A hard limit for each run; a number is a number of calls.
        price: The LLM's price, for a budget in dollars.
        cache: Where the LLM's replies are kept: the user's cache, a file, or with False nowhere.
        chroma: Search similar nodes in Chroma: True, a server's URL or a client.
        ray: The number of Ray workers that embed, search and run the agents.
    """

    def __init__(
        self,
        graph: Any,
        *,
        label: str | None = None,
        text: str | Sequence[str] = (),
        classes: ClassList = (),
        llm: ModelSpec | None = None,
        planner: str | Planner = "evidence",
        actions: Mapping[str, Action] | None = None,
        layers: int = 3,
        precision: float | None = None,
        budget: Budget | int | None = None,
        price: Price | None = None,
        cache: bool | PathLike = True,
        embeddings: Embeddings | None = None,
        chroma: Any = None,
        ray: int = 0,
    ) -> None:
        if not 1 <= layers <= MAX_LAYERS:
            raise InputError(f"The number of layers is from 1 to {MAX_LAYERS}, not {layers}.")
        if precision is not None and not 0 < precision < 1:
            raise InputError(f"The precision is between 0 and 1, such as 0.95, not {precision}.")
        self.rounds = Rounds(planner, actions or {}, layers, Workers(ray))
        if self.rounds.paper and llm is None:
            raise InputError("The LLM planner needs a model: pass llm=, or --llm.")
        self._source = graph if isinstance(graph, TextGraph) else open_graph(graph)
        self.precision = precision
        self.budget = Budget(calls=budget) if isinstance(budget, int) else budget
        self.uses_llm = llm is not None
        self._caller = None if llm is None else Caller(llm, price=price, cache=cache)
        self._reading = label, [text] if isinstance(text, str) else text, classes
        self._embedder, self._layers, self._chroma = Embedder(embeddings, ray=ray), layers, chroma
        self._graph: TextGraph | None = None
        self._study: Study | None = None
        self._lock = threading.Lock()

    @property
    def store(self) -> GraphStore:
        if isinstance(self._source, TextGraph):
            raise InputError("This labeler was given a graph already read, and so has no store.")
        return self._source

    def run(
        self, nodes: Sequence[str] | None = None, config: RunnableConfig | None = None
    ) -> LabelResult:
        """Read the graph as it is now, and label `nodes`: by default, all that have no label."""
        output = build_labeling_graph(self, checkpointer=False).invoke({"nodes": nodes}, config)
        return LabelResult(**output["result"])

    async def arun(
        self, nodes: Sequence[str] | None = None, config: RunnableConfig | None = None
    ) -> LabelResult:
        """`run`, in a thread. Cancelling it stops the work after the nodes in hand."""
        stop = threading.Event()
        try:
            stoppable = patch_config(config, configurable={STOP: stop})
            return await asyncio.to_thread(self.run, nodes, stoppable)
        finally:
            stop.set()

    def label_node(
        self,
        node: str | None = None,
        *,
        text: str | None = None,
        config: RunnableConfig | None = None,
    ) -> Memory:
        """Label one node, which may be newer than the last run, or a text that has no links.

        Only that node is read, and it runs one layer on the evidence already weighed.
        """
        if (node is None) == (text is None):
            raise InputError("Give either a node or a text.")
        study, no_links = self.study(), np.empty((0, 3), int)
        new = Newcomer("", joined([text]), None, no_links, no_links)
        if node is not None:
            new = read_newcomer(self.store, study.graph, node)
        memory = new_memory(new.id, new.text)
        if new.label is not None:
            return {**memory, "label": new.label, "confidence": 1.0, "decided_by": "known"}

        snapshot = Snapshot(study, {}, 1, is_last=True, by_text=bool(self.rounds.paper))
        llm = self.asker(Meter(self.budget)) if self.rounds.paper else None
        [view] = snapshot.views_of(*study.place(new), [memory])
        [memory] = run_nodes(self.rounds.agent, llm, 1, [(memory, view)])
        return abstaining(memory, abstention_threshold(study, self.precision))

    async def alabel_node(
        self,
        node: str | None = None,
        *,
        text: str | None = None,
        config: RunnableConfig | None = None,
    ) -> Memory:
        """`label_node`, in a thread."""
        return await asyncio.to_thread(self.label_node, node, text=text, config=config)

    def estimate(self, nodes: Sequence[str] | None = None) -> Usage:
        """The most calls that `run` would make, and about how many tokens. It spends nothing."""
        return self.estimate_for(len(self.read().rows_to_label(nodes)))

    def write_back(self, result: LabelResult) -> int:
        """Set `<label>_predicted`, `_predicted_confidence` and `_predicted_by` on each node.

        The label property itself is never written. Returns the number of nodes written.
        """
        name = result.label_property + GUESS_SUFFIX
        fields = {name: "label", f"{name}_confidence": "confidence", f"{name}_by": "decided_by"}
        rows: Mapping[str, Mapping[str, Any]] = result.labels
        return self.store.write(
            {key: {to: node[field] for to, field in fields.items()} for key, node in rows.items()}
        )

    def as_tool(self, name: str = "label_node", description: str | None = None) -> BaseTool:
        """`label_node` as a tool, described by this graph's classes."""
        return labeler_tool(self, name, description)

    def read(self) -> TextGraph:
        """Read the graph afresh."""
        source = self._source
        graph = source if isinstance(source, TextGraph) else read_graph(source, *self._reading)
        self._graph = graph
        if self.precision is not None and (graph.labels < 0).all():
            raise InputError("A precision can be promised only when some labels are known.")
        return graph

    def study(self, digest: str | None = None) -> Study:
        """The weighed evidence for the graph as last read, which must have `digest` if given."""
        with self._lock:
            if self._study is None or digest not in (None, self._study.graph.digest):
                graph = self._graph or self.read()
                if digest not in (None, graph.digest):
                    raise InputError("The graph has changed since this run began: start a new one.")
                layers = 1 if self.rounds.paper else self._layers
                self._study = Study(graph, self._embedder, layers, self._chroma)
            return self._study

    def estimate_for(self, nodes: int) -> Usage:
        if self._caller is None or not nodes:
            return Usage()
        paper = self.rounds.paper
        calls = nodes * paper.calls_per_node(self._layers) if paper else trust.allowance(nodes)
        if self.budget and self.budget.calls is not None:
            calls = min(calls, self.budget.calls)
        tokens = TYPICAL_PROMPT_TOKENS, EXPECTED_CHOICE_TOKENS
        return Usage.of_call(*tokens, self._caller.price, estimated=True) * calls

    def asker(self, meter: Meter) -> Asker | None:
        return None if self._caller is None else Asker(self._caller, meter)
