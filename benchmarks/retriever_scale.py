"""Large generated graphs: `python -m benchmarks.retriever_scale [neo4j] [loading]`."""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import neo4j
import numpy as np
import polars as pl

from benchmarks import generated_graphs as generated
from integrations.neo4j.server import LocalNeo4j

SIZES = (100_000, 5_000_000)
HUB_EDGES = 500_000
TRIPLES = 10_000_000
WARM_UP, TIMED = 600, 300


def alone(function: Callable, *arguments: object):
    """Run in a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def fill(server: LocalNeo4j, count: int) -> None:
    """Edges are joined by element id, which holds because nothing is deleted meanwhile."""
    with neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver:
        ids: list[str] = []
        for start in range(0, count // generated.EDGES_PER_NODE, 20_000):
            names = [*map(generated.name, range(start, start + 20_000))]
            query = (
                "UNWIND $names AS name CREATE (n:Person {name: name}) RETURN collect(elementId(n))"
            )
            ids += driver.execute_query(query, names=names).records[0][0]
        edges = generated.edges(count)
        hub = pl.DataFrame({"source": np.arange(1, min(HUB_EDGES + 1, len(ids))), "target": 0})
        groups = [(generated.RELATIONS[r], rows) for (r,), rows in edges.group_by("relation")]
        for relation, rows in [*groups, ("follows", hub)]:
            for batch in rows.iter_slices(20_000):
                driver.execute_query(
                    f"""UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row[0]
                    MATCH (b) WHERE elementId(b) = row[1] CREATE (a)-[:{relation}]->(b)""",
                    rows=[
                        [ids[a], ids[b]] for a, b in batch.select("source", "target").iter_rows()
                    ],
                )
        driver.execute_query("CREATE INDEX FOR (n:Person) ON (n.name)")
        driver.execute_query("CALL db.awaitIndexes(3600)")


def ask(servers: list[tuple[str, tuple[str, str]]]) -> None:
    from graph_agents import GraphRetriever, open_graph

    retrievers = []
    for (uri, auth), size in zip(servers, SIZES, strict=True):
        start = time.perf_counter()
        retrievers.append(GraphRetriever.from_graph(open_graph(uri, auth=auth)))
        print(f"{size:>9,} edges: ready in {time.perf_counter() - start:.0f} s", flush=True)
    count, hub = WARM_UP + TIMED, generated.name(0)
    small, large = (generated.questions(size // generated.EDGES_PER_NODE, count) for size in SIZES)
    fans = [generated.name(i) for i in range(1, count + 1)]
    sides = {
        f"{SIZES[0]:,} edges": (retrievers[0], small),
        f"{SIZES[1]:,} edges": (retrievers[1], large),
        "a hub as the seed": (retrievers[1], [f"Who follows {hub}?"] * count),
        "a hub in the middle": (
            retrievers[1],
            [f"Who follows the same person as {fan}?" for fan in fans],
        ),
    }
    rows: dict[str, list] = {title: [] for title in sides}
    for i in range(count):
        for title, (retriever, questions) in list(sides.items())[: 2 if i % 5 else None]:
            start = time.perf_counter()
            result = retriever.search(questions[i])
            if i >= WARM_UP:
                rows[title].append(
                    (time.perf_counter() - start, result.total > 0, result.truncated)
                )
    for title, measured in rows.items():
        seconds, answered, cut = np.array(measured).T
        print(
            f"{title:22} median {1000 * np.median(seconds):5.1f} ms, "
            f"answered {answered.mean():.0%}, reported as cut {cut.mean():.0%}"
        )
    print(f"client, holding both retrievers: {peak_gigabytes():.2f} GB", flush=True)


def on_neo4j() -> None:
    with ExitStack() as stack:
        servers = []
        for size in SIZES:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            servers.append(stack.enter_context(LocalNeo4j(home, heap="2g", page_cache="1g")))
            fill(servers[-1], size)
        alone(ask, [(server.uri, server.auth) for server in servers])


def load_ours(path: Path) -> tuple[float, float]:
    from graph_agents import open_graph

    start = time.process_time()
    with open_graph(path).read() as view:  # the first read builds the index
        assert view.find([generated.name(0)])
    return time.process_time() - start, peak_gigabytes()


def load_networkx(path: Path) -> tuple[float, float]:
    import networkx as nx

    start, graph = time.process_time(), nx.MultiDiGraph()
    with path.open() as lines:
        next(lines)
        rows = (line.rstrip("\n").split("\t") for line in lines)
        graph.add_edges_from((head, tail, {"relation": sys.intern(r)}) for head, r, tail in rows)
    return time.process_time() - start, peak_gigabytes()


def loading() -> None:
    with tempfile.TemporaryDirectory() as folder:
        alone(generated.write_triples, path := Path(folder, "triples.tsv"), TRIPLES)
        for load in (load_ours, load_networkx):
            seconds, gigabytes = alone(load, path)
            print(f"{load.__name__:14} {seconds:5.1f} CPU-s, peak {gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["loading", "neo4j"]:
        {"neo4j": on_neo4j, "loading": loading}[part]()
