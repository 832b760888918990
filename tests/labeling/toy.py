"""Generated graphs whose right labels are known, and quick stand-ins for the two models."""

import json
import re
import zlib

import networkx as nx
import numpy as np
from langchain_core.embeddings import Embeddings

from graph_agents.labeling.labeler import NodeLabeler
from tests.support.models import ScriptedModel

CLASSES = ["apple", "boat", "cloud"]


class WordEmbeddings(Embeddings):
    def __init__(self):
        self.embedded = []

    def embed_documents(self, texts):
        self.embedded += texts
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        buckets = [zlib.crc32(word.encode()) % 127 for word in text.split()]
        return np.bincount(buckets, minlength=127).tolist()


def truth(key):
    return CLASSES[int(key[1:]) % 3]


def toy_graph(size=300, *, known=0.5, telling=0.2, links=0.7, step=0, seed=0):
    """Node `n7` has class 7 % 3. A share `links` of edges go `step` classes on; the rest anywhere.

    A share `telling` of words belong to the node's class. Each text starts with the node's id.
    """
    rng, graph = np.random.default_rng(seed), nx.DiGraph()
    for number in range(size):
        key = f"n{number}"
        words = [
            f"{truth(key)}{rng.integers(4)}" if rng.random() < telling else f"w{rng.integers(40)}"
            for _ in range(6)
        ]
        label = truth(key) if number < known * size else None
        graph.add_node(key, text=" ".join([key, *words]), label=label)
    for number in [*range(size)] * 2:
        other = rng.integers(size)
        if rng.random() < links:
            other = other // 3 * 3 + (number + step) % 3
        graph.add_edge(f"n{number}", f"n{other}")
    return graph


def hard_graph():
    return toy_graph(telling=0.1, links=0.3)


def labeler(graph, **options):
    return NodeLabeler(graph, **{"embeddings": WordEmbeddings(), "cache": False, **options})


def accuracy(result):
    return np.mean([node["label"] == truth(key) for key, node in result.labels.items()])


def subject(prompt):
    """The id of the node that a prompt is about."""
    return json.loads(re.search(r"^(?:Node to label|Your text): (.*)$", prompt, re.M)[1]).split()[0]


def right_answer(prompt):
    return f"Label_{CLASSES.index(truth(subject(prompt)))}"


def agent(plan="local+global", predict=right_answer):
    """A model for the LLM planner. `plan` is a reply, or a function of the prompt."""

    def reply(prompt):
        if "What do you do next?" in prompt:
            return plan(prompt) if callable(plan) else plan
        return predict(prompt) if "Node to label" in prompt else "A short summary."

    return ScriptedModel(reply=reply)
