"""How long the router takes to decide and to train, in CPU time. Run it on one thread:

OMP_NUM_THREADS=1 python -m benchmarks.router_speed

Logs larger than mmlu_pro are generated: its rows, repeated with noise on their embeddings.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.router import experiment, files
from graph_agents import Router
from graph_agents.routing.deciding import Situation
from graph_agents.routing.memory.log import Hub, Log
from graph_agents.routing.records import read_backbones, read_queries


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def whole_command() -> None:
    queries, outcomes, models = files("mmlu_pro")
    with tempfile.TemporaryDirectory() as folder:
        options = [
            "--queries",
            queries,
            "--outcomes",
            outcomes,
            "--models",
            models,
            "--out",
            folder,
        ]
        subprocess.run(
            [Path(sys.executable).with_name("graph-agents"), "train", "router", *options],
            check=True,
        )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    took, peak = used.ru_utime + used.ru_stime, used.ru_maxrss / 2**20
    print(f"train router on mmlu_pro: {took:.0f} s, {peak:.2f} GB")


def trained_on(log: Log, rows: int) -> tuple[Router, float]:
    """A router with that much history, and the time to store it, train and set the dial."""
    random = np.random.default_rng(0)
    log = log.take(np.resize(random.permutation(len(log)), rows))
    log = replace(log, vectors=log.vectors + 0.02 * random.standard_normal(log.vectors.shape, "f"))
    router, names = (
        Router(read_backbones(files("mmlu_pro")[2]), quality=0.98),
        list(map(str, range(rows))),
    )
    took = seconds(router.knowledge.record, names, names, log) + seconds(router.train)
    return router, took + seconds(router.weight)


def decisions(name: str, router: Router, queries: Sequence[str]) -> None:
    """Medians. The three timings take turns on each query, so load falls on them alike."""
    embedder, times = router.knowledge.embedder, []
    for query in queries:
        start = Situation(query, router.weight(), router.pool.hubs, may_compare=True)
        embedder.embed_query(query)  # so that neither timing pays for a new input length
        bare, first = seconds(embedder.embed_query, query), seconds(router.choose, start)
        asked = [Hub("executor", name) for name in list(router.pool.backbones)[1:3]]
        later = replace(start, asked=asked, replies=np.array([0, 1], "f"))
        times.append((bare, first, seconds(router.choose, later)))
    bare, first, later = np.median(times, 0)
    ratios = f"first decision {first / bare:.2f} times that, a later one {later / bare:.2f}"
    print(f"{name}: embedding {1000 * bare:.1f} ms, {ratios}")


def main() -> None:
    log = experiment("mmlu_pro").rows.log  # embeds the queries, or finds them in the cache
    whole_command()
    for rows in 1000, 10_000, 100_000:
        router, took = trained_on(log, rows)
        print(f"{rows:,} rows: trained in {took:.1f} s", flush=True)
        for name in ("mmlu_pro", "faithful_cot") if rows > 1000 else ():
            queries = list(read_queries(files(name)[0]).values())
            decisions(f"  queries of {name}", router, queries[:: len(queries) // 150])


if __name__ == "__main__":
    main()
