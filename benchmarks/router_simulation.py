"""Calibrate in the simulated environment, then compare with the known best return.

python -m benchmarks.router_simulation
"""

import numpy as np

from graph_agents.evaluation import router_simulation as world
from graph_agents.llm.usage import Budget
from graph_agents.routing.router import Router

WEIGHTS = (0.02, 0.1, 0.3)


def main() -> None:
    print("seed | weight | return | known best | share | share of queries split, by topic")
    for seed in range(3):
        router = Router(world.backbones(), default="large", embeddings=world.TopicEmbeddings())
        sample = world.queries(600, start=10_000 * seed)
        router.calibrate(sample, world.judge, {"max_concurrency": 1}, budget=Budget(calls=10_000))
        fresh = world.queries(400, start=10_000 * seed + 5000)
        topics = np.array([world.topic_of(query) for query in fresh])
        for weight in WEIGHTS:
            runs = [router.invoke(q, {"configurable": {"cost_weight": weight}}) for q in fresh]
            ours = np.mean([world.expected_return(run, weight) for run in runs])
            best = np.mean([max(world.best_returns(topic, weight).values()) for topic in topics])
            split = np.array([run["steps"][0]["role"] == "planner" for run in runs])
            shares = ", ".join(f"{t} {split[topics == t].mean():.0%}" for t in world.TOPICS)
            print(f"{seed} | {weight} | {ours:.3f} | {best:.3f} | {ours / best:.1%} | {shares}")


if __name__ == "__main__":
    main()
