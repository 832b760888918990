"""One served model as the retriever's reader, the labeler's planner and the router's backbone.

Usage: python -m integrations.vllm.three_parts MODEL [URL]
"""

import sys

import networkx as nx

from graph_agents import Backbone, GraphRetriever, NodeLabeler, Router, build_answer_graph
from integrations.vllm.app import served_model

FACTS = [
    ("Titan", "orbits", "Saturn"),
    ("Europa", "orbits", "Jupiter"),
    ("Titan", "discovered by", "Christiaan Huygens"),
    ("Europa", "discovered by", "Galileo Galilei"),
]
NOTES = {
    "rings": {"text": "Saturn's rings are made of ice.", "label": "astronomy"},
    "comet": {"text": "A comet's tail points away from the Sun.", "label": "astronomy"},
    "soup": {"text": "Simmer the onions in butter.", "label": "cooking"},
    "bread": {"text": "Knead the dough and let it rise.", "label": "cooking"},
    "moon": {"text": "Titan has a thick atmosphere."},
}


def as_reader(model):
    graph = build_answer_graph(GraphRetriever.from_graph(FACTS), model)
    return graph.invoke({"messages": [("user", "Who discovered Titan?")]})["messages"][-1].text


def as_planner(model):
    notes = nx.Graph([("moon", "rings"), ("rings", "comet"), ("soup", "bread")])
    nx.set_node_attributes(notes, NOTES)
    return NodeLabeler(notes, llm=model, planner="llm", layers=1, budget=10).run()


def as_backbone(model):
    router = Router([Backbone("served", model, input_price=0, output_price=0)])
    return router.invoke("What is the capital of France?")


def main(name, url="http://127.0.0.1:8000/v1"):
    model = served_model(name, url)
    print("Reader:", as_reader(model))
    print("Planner:", as_planner(model).to_frame().to_dicts())
    print("Backbone:", as_backbone(model)["answer"])


if __name__ == "__main__":
    main(*sys.argv[1:])
