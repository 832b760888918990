"""The labeler's time against an empty LangGraph loop, and against tuning GraphSAGE.

Times are CPU seconds, after embedding. Run it on one thread:

    OMP_NUM_THREADS=1 python -m benchmarks.labeler_speed [--no-baseline]
"""

import argparse
import resource
import time
from typing import TypedDict

from langgraph.graph import START, StateGraph

from benchmarks.labeler_graphs import GRAPHS, known_and_test, load, row, task
from graph_agents.evaluation.labeler import hiding, split
from graph_agents.labeling.labeler import NodeLabeler


class Empty(TypedDict):
    id: str


def seconds(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def empty_loop(ids):
    """Each node once through plan -> act -> remember, with nothing in them."""
    steps = [(name, lambda state: {}) for name in ("plan", "act", "remember")]
    graph = StateGraph(Empty).add_sequence(steps).add_edge(START, "plan").compile()
    for key in ids:
        graph.invoke({"id": key})


def time_labeler(name):
    graph = load(name)
    known, test = known_and_test(graph, seed=0)
    labeler = NodeLabeler(hiding(graph, known))
    weighing = seconds(labeler.study)
    ids = [graph.ids[row] for row in test]
    repeats = range(max(1, 2000 // len(ids)))
    pairs = [(seconds(labeler.run), seconds(lambda: empty_loop(ids))) for _ in repeats]
    agents, empty = map(min, zip(*pairs, strict=True))
    row(name, weighing, f"{agents:.2f}", f"{empty:.2f}", f"{agents / empty:.2f}")
    return weighing + agents


def time_graphsage(name):
    from graph_agents.evaluation.labeler_baselines import Gnn

    graph = load(name)
    train, validation, _ = split(graph, seed=0)
    sage, (known, _) = Gnn(task(graph), sage=True), known_and_test(graph, seed=0)
    return seconds(lambda: sage.predict(known, sage.tune(train, validation)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-baseline", action="store_true")
    arguments = parser.parse_args()
    for name in GRAPHS:
        task(load(name))  # fills the embedding cache
    row("graph", "weighing", "agents", "empty loop", "ratio")
    whole = {name: time_labeler(name) for name in GRAPHS}["arxiv2023"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    row("arxiv2023: whole run, peak GB", whole, f"{peak:.2f}")
    if not arguments.no_baseline:
        sage = time_graphsage("arxiv2023")
        row("GraphSAGE tuned and trained, ratio", sage, f"{whole / sage:.2f}")
