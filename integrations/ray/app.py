"""Embed, label and answer questions on Ray workers.

Usage: python integrations/ray/app.py [WORKERS]
"""

import sys

import networkx as nx

from graph_agents import SAMPLE_GRAPH, Embedder, GraphRetriever, NodeLabeler

TOPICS = {"Animals": ["cats", "puppies", "horses"], "Money": ["shares", "loans", "pensions"]}
QUESTIONS = ["Who discovered the neutron?", "Where was Ernest Rutherford born?"]


def notes(count):
    """Generated notes, each linked to the one before on its topic. One in ten has its label."""
    graph = nx.Graph((number, number + 2) for number in range(count - 2))
    for number, note in graph.nodes.items():
        topic = list(TOPICS)[number % 2]
        note["text"] = f"Note {number % 100} about {TOPICS[topic][number % 3]}"
        note["topic"] = topic if number % 20 < 2 else None
    return graph


def main(workers=2):
    workers = int(workers)

    vectors = Embedder(ray=workers).embed([f"Order {number}" for number in range(600)])
    print(f"Embedded {len(vectors)} texts")

    labels = NodeLabeler(notes(2400), ray=workers).run().to_frame()["label"]
    print("Labelled", ", ".join(f"{(labels == topic).sum()} {topic}" for topic in TOPICS))

    results = GraphRetriever.from_graph(SAMPLE_GRAPH).search_many(QUESTIONS * 50, ray=workers)
    print("Answered", ", ".join(sorted({result.answers[0].name for result in results})))


if __name__ == "__main__":
    main(*sys.argv[1:])
