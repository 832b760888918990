"""A tool-calling agent that has the retriever, the labeler and the router as its tools.

Usage: python tools/agent.py MODEL CHEAPER_MODEL "question"

Each model is an `init_chat_model` string. The first must be able to call tools.
"""

import sys
from pathlib import Path

from langchain.agents import create_agent

from graph_agents import SAMPLE_GRAPH, Backbone, GraphRetriever, NodeLabeler, Router, open_graph

SAMPLES = Path(__file__).parents[1] / "graphs" / "samples"


def build_agent(model, cheaper_model):
    retriever = GraphRetriever.from_graph(SAMPLE_GRAPH)
    tickets = open_graph(nodes=SAMPLES / "tickets.csv", edges=SAMPLES / "ticket_links.csv")
    labeler = NodeLabeler(tickets, label="team")
    # Until it is trained, a router keeps to its default.
    router = Router([Backbone("cheap", cheaper_model), Backbone("strong", model)], default="cheap")
    return create_agent(model, tools=[retriever.as_tool(), labeler.as_tool(), router.as_tool()])


def main(model, cheaper_model, question):
    for message in build_agent(model, cheaper_model).invoke({"messages": question})["messages"]:
        message.pretty_print()  # a tool's message also has an `artifact`: the whole result


if __name__ == "__main__":
    main(*sys.argv[1:])
