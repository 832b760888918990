"""The router beside its baselines on five sets of recorded outcomes.

python -m benchmarks.router [SET ...]
"""

import sys
import time
from collections.abc import Mapping
from importlib.util import find_spec

import numpy as np

from benchmarks.data import DATA
from benchmarks.router_llmrouter import knn_router
from graph_agents.evaluation.router import Experiment, report
from graph_agents.routing.policy.training import Training
from graph_agents.vectors.embedding import Embedder

SETS = ("zeroeval", "faithful_cot", "mmlu_pro", "llmrouter", "routellm")
SEEDS = (0, 1, 2)


def files(name: str) -> list:
    folder = DATA / "routing" / name
    return [folder / file for file in ("queries.jsonl.gz", "outcomes.csv.gz", "models.json")]


def experiment(name: str) -> Experiment:
    return Experiment.read(*files(name), Embedder())


def gap(found: Mapping[str, float], digits: int = 1) -> str:
    """A difference in points, with its interval."""
    value, low, high = (f"{100 * found[key]:+.{digits}f}" for key in ("value", "low", "high"))
    return f"{value} ({low} to {high})"


def main() -> None:
    kept = []
    for name in sys.argv[1:] or SETS:
        start = time.process_time()
        trial = experiment(name)
        others = trial.baselines()
        if find_spec("llmrouter"):
            others["LLMRouter KNNRouter"] = knn_router(trial)
        result = report(trial, [trial.train(Training(seed)) for seed in SEEDS], others, 0.98)
        print(f"\n{name}: {result['test_queries']} test queries, best {result['best_model']}")
        print("method | cost to keep 98% | router minus this | peak | router minus this")
        for method in result["methods"]:
            cost, peak = (100 * method[key]["value"] for key in ("cost_to_keep", "peak"))
            gaps = [gap(method["router_minus_this"][key]) for key in ("cost_to_keep", "peak")]
            print(f"{method['name']} | {cost:.1f} | {gaps[0]} | {peak:.1f} | {gaps[1]}")
        kept.append(result["dial"]["kept"])
        print("quality=0.98 keeps {kept:.1%} at {cost:.1%} of the cost".format(**result["dial"]))
        print(f"{result['verdict']} ({time.process_time() - start:.0f} CPU-s)", flush=True)
    print(f"\nquality=0.98 keeps {np.mean(kept):.1%} on average")


if __name__ == "__main__":
    main()
