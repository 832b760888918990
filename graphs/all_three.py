"""The three parts in one graph, on made-up support tickets. It needs no key.

The labeler gives each new ticket a team, and its labels become edges. The router splits a question,
the retriever answers each part by following those edges, and a model merges the answers.

Serve it with `langgraph dev`, or run `python -m graphs.all_three "your question"`. The local model
splits few questions well, and its summary can drop a part: pass `build` a better one.
"""

import csv
import sys
from pathlib import Path

import networkx as nx
from langchain_core.runnables import RunnableLambda

from graph_agents import (
    Backbone,
    GraphRetriever,
    LocalChatModel,
    NodeLabeler,
    Role,
    Router,
    build_routed_workflow,
    open_graph,
)

SAMPLES = Path(__file__).parent / "samples"

# A small model plans only when it is shown an example.
PLANNER = Role(
    "planner",
    'Split the request into questions, and answer none. For "Who owns X, and when does Y close?" '
    "write:\n1. Who owns X?\n2. When does Y close?\n",
    kind="split",
)


def rows(name):
    return csv.DictReader((SAMPLES / name).read_text(encoding="utf-8").splitlines())


def labelled_graph():
    """Tickets and teams. An edge that the labeler added says so, and so does the evidence."""
    tickets = open_graph(nodes=SAMPLES / "tickets.csv", edges=SAMPLES / "ticket_links.csv")
    guesses = NodeLabeler(tickets, label="team").run().labels
    facts = nx.DiGraph()
    for row in rows("teams.csv"):
        facts.add_node(row["team"], type="Team", name=row.pop("team"), **row)
    for row in rows("tickets.csv"):
        facts.add_node(row["id"], type="Ticket", name=row["id"])
        if guess := guesses.get(row["id"]):
            confidence = f"predicted, confidence {guess['confidence']:.2f}"
            facts.add_edge(row["id"], guess["label"], relation="handled_by", basis=confidence)
        else:
            facts.add_edge(row["id"], row["team"], relation="handled_by")
    return facts


retriever = GraphRetriever.from_graph(labelled_graph())


def look_up(question, config):
    """The evidence, then the short answer that a later part of the plan can refer to."""
    result = retriever.search(question, config)
    names = " or ".join(answer.name for answer in result.answers)
    return f"{result.context}\nFinal answer: {names}" if names else result.context


def build(model):
    backbones = [
        Backbone("retriever", RunnableLambda(look_up), input_price=0),
        Backbone("model", model, input_price=0, roles=["planner", "summarizer"]),
    ]
    return build_routed_workflow(Router(backbones, roles=[PLANNER], always_plan=True))


graph = build(LocalChatModel(model="HuggingFaceTB/SmolLM2-360M-Instruct", max_tokens=64))

if __name__ == "__main__":
    question = (
        " ".join(sys.argv[1:]) or "Which team handles ticket T19, and in which city is Shipping?"
    )
    for step in graph.invoke({"messages": question})["run"]["steps"]:
        print(f"{step['role']} on {step['model']}: {step['query']}\n{step['reply']}\n")
