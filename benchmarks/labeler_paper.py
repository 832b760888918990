"""The paper's planner and its ablations, with a real model, on a sample of Cora's test nodes.

python -m benchmarks.labeler_paper [--llm MODEL] [--nodes 50] [VARIANT ...]
"""

import argparse
from collections import Counter

from benchmarks.labeler_graphs import known_and_test, load, row, run
from graph_agents.labeling.llm_planner import LlmPlanner
from graph_agents.llm.models import load_model

LAYERS = 2
VARIANTS = {
    "full": LlmPlanner(),
    "no-planning": LlmPlanner(planning=False),
    "local-only": LlmPlanner(gather=["local"]),
    "global-only": LlmPlanner(gather=["global"]),
    "real-names": LlmPlanner(real_names=True),
    "strategy-b": LlmPlanner(global_examples="when_few_local"),
    "summaries": LlmPlanner(aggregation="summarise"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=list(VARIANTS))
    parser.add_argument("--llm", default="local:HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--nodes", type=int, default=50)
    arguments = parser.parse_args()
    cora, model = load("cora"), load_model(arguments.llm)
    known, test = known_and_test(cora, seed=0)
    sample = test[: arguments.nodes]

    row("variant", "accuracy", "calls", "tokens in", "tokens out", "plans, a layer at a time")
    row("evidence planner", 100 * run(cora, known, sample)[1].mean(), 0, 0, 0, "")
    for name in arguments.variants:
        options = {"planner": VARIANTS[name], "layers": LAYERS, "budget": 10_000, "cache": False}
        result, right, _ = run(cora, known, sample, llm=model, **options)
        plans = Counter(" > ".join(map("+".join, n["actions"])) for n in result.labels.values())
        used = (result.usage[unit] for unit in ("calls", "input_tokens", "output_tokens"))
        row(name, 100 * right.mean(), *used, dict(plans.most_common()))
