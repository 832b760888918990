"""The ready question-answering graph: retrieve, then read. It follows a conversation."""

import re
from collections.abc import Iterator
from typing import Any, NotRequired

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from graph_agents.errors import InputError
from graph_agents.llm.calls import Caller
from graph_agents.llm.models import ModelSpec
from graph_agents.retrieval.english import PRONOUNS
from graph_agents.retrieval.reader import read
from graph_agents.retrieval.retriever import GraphRetriever

_PRONOUN = re.compile(rf"\b(?:(?P<owner>his|its|their|her(?= \w))|{'|'.join(PRONOUNS)})\b", re.I)
_REFERENTS = 10


class AnswerState(MessagesState):
    """`evidence` is the last `SearchResult`, as plain values."""

    evidence: NotRequired[dict[str, Any]]


def build_answer_graph(
    retriever: GraphRetriever, llm: ModelSpec | None = None, *, checkpointer: Checkpointer = None
) -> CompiledStateGraph:
    """A graph that answers the last message. Without `llm`, its reply is the evidence itself.

    With a checkpointer, a pronoun in a follow-up stands for the last answers or the last entities,
    whichever the graph can answer for. That takes no model call.
    """
    caller = None if llm is None else Caller(llm)

    def retrieve(state: AnswerState, config: RunnableConfig) -> dict[str, Any]:
        if not state["messages"]:
            raise InputError("There is no question: `messages` is empty.")
        question = state["messages"][-1].text
        result = retriever.search(question, config)
        if result.status != "ok" and (resolved := list(_resolutions(question, state))):
            results = [result, *retriever.search_many(resolved, config)]
            result = max(results, key=lambda r: round(r.answers[0].score, 1) if r.answers else -1)
        return {"evidence": result.to_dict()}

    def reply(state: AnswerState, config: RunnableConfig) -> dict[str, Any]:
        evidence = state["evidence"]
        return {
            "messages": [
                read(caller, evidence, config) if caller else AIMessage(evidence["context"])
            ]
        }

    builder = StateGraph(AnswerState)
    builder.add_sequence([("retrieve", retrieve), ("read", reply)])
    builder.add_edge(START, "retrieve")
    builder.add_edge("read", END)
    return builder.compile(checkpointer=checkpointer, name="graph_answering")


def _resolutions(question: str, state: AnswerState) -> Iterator[str]:
    """The question with its first pronoun replaced by what it could stand for."""
    earlier = state.get("evidence", {})
    if match := _PRONOUN.search(question):
        for nodes in (earlier.get("answers"), earlier.get("entities")):
            if nodes and len(nodes) <= _REFERENTS:  # more would be cut, and the answer with them
                names = " or ".join(dict.fromkeys(node["name"] for node in nodes))
                owner = "'s" * bool(match["owner"])
                yield f"{question[: match.start()]}{names}{owner}{question[match.end() :]}"
