"""Accuracy with no LLM beside tuned baselines: 80% of the labels, 20 and 5 a class, and none.

python -m benchmarks.labeler_accuracy [--only labeler|baselines] [GRAPH ...]
"""

import argparse

import numpy as np

from benchmarks.labeler_graphs import GRAPHS, SEEDS, known_and_test, load, row, run, task
from graph_agents.evaluation.labeler import calibration_error, split
from graph_agents.evaluation.labeler_baselines import baselines
from graph_agents.vectors.embedding import Embedder

LABELS = {None: "80%", 20: "20 a class", 5: "5 a class", 0: "names only"}


def labeler_rows(name):
    graph = load(name)
    for per_class, labels in LABELS.items():
        splits = [known_and_test(graph, seed, per_class) for seed in SEEDS]
        if per_class == 0:  # no label is used, so one run serves every split
            everything = np.arange(len(graph.ids))
            _, right, confidences = run(graph, everything[:0], everything)
            outcomes = [(right[test], confidences[test]) for _, test in splits]
        else:
            outcomes = [run(graph, known, test)[1:] for known, test in splits]
        right, confidences = map(np.concatenate, zip(*outcomes, strict=True))
        note = f"calibration error {100 * calibration_error(confidences, right):.1f}"
        row(name, labels, "Labeler", *spread([right.mean() for right, _ in outcomes]), note)


def baseline_rows(name):
    """Settings and epochs are tuned on the first split's validation nodes, even with few labels."""
    graph = load(name)
    data = task(graph)
    train, validation, _ = split(graph, SEEDS[0])
    for method, baseline in baselines(data).items():
        for per_class in (None, 20, 5) if method == "GCN" else (None,):
            splits = [known_and_test(graph, seed, per_class) for seed in SEEDS]
            setting = baseline.tune(train if per_class is None else splits[0][0], validation)
            right = [(baseline.predict(k, setting) == graph.labels)[test] for k, test in splits]
            row(name, LABELS[per_class], method, *spread(np.mean(right, axis=1)), setting)

    nearest = (data.vectors @ Embedder().embed(graph.classes.names).T).argmax(axis=1)
    scores = [(nearest == graph.labels)[split(graph, seed)[2]].mean() for seed in SEEDS]
    row(name, LABELS[0], "Nearest name", *spread(scores), "")


def spread(scores):
    return 100 * np.mean(scores), 100 * np.std(scores, ddof=1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--only", choices=["labeler", "baselines"])
    arguments = parser.parse_args()
    row("graph", "labels", "method", "accuracy", "deviation", "note")
    for name in arguments.graphs:
        if arguments.only != "baselines":
            labeler_rows(name)
        if arguments.only != "labeler":
            baseline_rows(name)
