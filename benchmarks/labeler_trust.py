"""On Cora: abstention, suspect labels, and what an LLM adds or costs.

python -m benchmarks.labeler_trust [--llm local:HuggingFaceTB/SmolLM2-360M-Instruct]
"""

import argparse
import json
import random
import re
from dataclasses import replace

import numpy as np
from langchain_core.language_models import SimpleChatModel

from benchmarks.labeler_graphs import SEEDS, known_and_test, load, row, run
from graph_agents.evaluation.labeler import hiding
from graph_agents.labeling.labeler import NodeLabeler
from graph_agents.llm.models import load_model

_TEXT_KEY = 100  # characters that tell one node's text from another's


class SimulatedModel(SimpleChatModel):
    """Picks the true class with probability `accuracy` when it is on offer, else another."""

    answers: dict[str, str]
    accuracy: float

    @property
    def _llm_type(self):
        return "simulated"

    def _call(self, messages, *_, **__):
        prompt = messages[-1].text
        text = json.loads(re.search(r"^Node to label: (.*)$", prompt, re.MULTILINE)[1])
        truth, offered = self.answers[text[:_TEXT_KEY]], prompt.rpartition(": ")[2].split(", ")
        chance = random.Random(prompt)
        if truth in offered and chance.random() < self.accuracy:
            return truth
        return chance.choice([label for label in offered if label != truth])


def simulated(graph, accuracy):
    opaque = [graph.classes.opaque(graph.label_of(row)) for row in range(len(graph.ids))]
    keys = [" ".join(text.split())[:_TEXT_KEY] for text in graph.texts]
    return SimulatedModel(answers=dict(zip(keys, opaque, strict=True)), accuracy=accuracy)


def with_models(graph, models):
    row("LLM", "accuracy", "calls per node", "splits on which it was trusted", "right in the test")
    for name, model in models.items():
        runs = [run(graph, *known_and_test(graph, s), llm=model, cache=False) for s in SEEDS]
        calls = np.mean([result.usage["calls"] / len(right) for result, right, _ in runs])
        checks = [result.trust for result, _, _ in runs if result.trust]
        accuracy = f"{100 * np.mean([right for _, right, _ in runs]):.2f}"
        passed = sum(check["weight"] > 0 for check in checks)
        marks = f"{sum(c['llm_right'] for c in checks)} of {sum(c['checked'] for c in checks)}"
        row(name, accuracy, f"{calls:.3f}", passed, marks)


def abstention(graph):
    precisions, shares = [], []
    for seed in SEEDS:
        result, right, _ = run(graph, *known_and_test(graph, seed), precision=0.95)
        labelled = result.to_frame()["label"].count()
        precisions.append(right.sum() / labelled)
        shares.append(labelled / len(right))
    row("asked for 95%: precision, % labelled", 100 * np.mean(precisions), 100 * np.mean(shares))


def suspects(graph):
    found = []
    for seed in SEEDS:
        known, _ = known_and_test(graph, seed)
        rng, labels, classes = np.random.default_rng(seed), graph.labels.copy(), len(graph.classes)
        flipped = rng.choice(known, len(known) // 20, replace=False)
        labels[flipped] = (labels[flipped] + rng.integers(1, classes, len(flipped))) % classes
        ranked = NodeLabeler(hiding(replace(graph, labels=labels), known)).run([]).suspects
        first = [graph.rows[suspect["id"]] for suspect in ranked[: len(ranked) // 10]]
        found.append(np.isin(flipped, first).mean())
    row("5% flipped: % of them in the first tenth of the suspects", 100 * np.mean(found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm")
    llm, cora = parser.parse_args().llm, load("cora")
    abstention(cora)
    suspects(cora)
    models = {f"simulated, {p:.0%} right": simulated(cora, p) for p in (0.9, 0.6, 0.3)}
    with_models(cora, {"none": None, **models, **({llm: load_model(llm)} if llm else {})})
