"""graph-agents beside neo4j-graphrag and LlamaIndex, on one Neo4j and the same questions.

Usage: python -m benchmarks.peers [pathquestion | metaqa]. docs/benchmarks/peers.md has the install.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from llama_index.graph_stores.neo4j import Neo4jPropertyGraphStore

from benchmarks import peer_retrievers as peers
from benchmarks import retriever_data as data
from graph_agents import GraphRetriever, SearchOptions
from graph_agents.evaluation.retriever import holds_any
from graph_agents.llm.text import estimate_tokens
from integrations.neo4j import apoc
from integrations.neo4j.server import LocalNeo4j

TEST_QUESTIONS, DEV_QUESTIONS = 150, 48
BUDGET = SearchOptions().context_tokens


def sample(name: str, split: str, count: int) -> list[dict]:
    each = count // len(data.HOPS[name])
    return [row for h in data.HOPS[name] for row in data.questions(f"{name}/{h}hop/{split}", each)]


def measure(retrieve: peers.Retrieve, row: dict) -> tuple[float, ...]:
    """Whether the context holds an answer, whether it holds them all, its tokens, milliseconds."""
    start = time.perf_counter()
    context = retrieve(row["question"])
    milliseconds = 1000 * (time.perf_counter() - start)
    held = [holds_any(context, [answer]) for answer in row["answers"]]
    return any(held), all(held), estimate_tokens(context), milliseconds


def tuned(
    name: str, build: Callable[..., peers.Retrieve], grid: list[dict], dev: list[dict]
) -> Iterator[tuple[str, peers.Retrieve]]:
    """The settings with the most answers on dev: within our token budget, and at any size."""
    scored = []
    for settings in grid:
        retrieve = build(**settings)
        held, _, tokens, _ = np.mean([measure(retrieve, row) for row in dev], axis=0)
        scored.append((held, -tokens, f"{name} {settings}", retrieve))
    for allowed in [each for each in scored if -each[1] <= BUDGET], scored:
        yield max(allowed, key=lambda each: each[:2])[2:]


def compare(name: str, server: LocalNeo4j) -> None:
    dev, test = sample(name, "dev", DEV_QUESTIONS), sample(name, "test", TEST_QUESTIONS)
    store = Neo4jPropertyGraphStore(*server.auth, server.uri, "graph", refresh_schema=False)
    peers.write_graph(store, data.triples(name))
    llm = peers.PerfectKeywords()
    llm.entities = {row["question"]: row["entities"] for row in dev + test}

    ours = GraphRetriever.from_graph(store.client)
    graphrag, llama = partial(peers.graphrag, store.client), partial(peers.llama_index, store)
    directed = [each | {"outgoing": way} for each in peers.SETTINGS for way in (False, True)]
    methods = {
        "graph-agents": lambda question: ours.search(question).context,
        "neo4j-graphrag, default top_k, one hop": graphrag(seeds=5, hops=1, edges=1000),
        **dict(tuned("neo4j-graphrag", graphrag, directed, dev)),
        "LlamaIndex, defaults": llama(seeds=4, hops=1, edges=30),
        **dict(tuned("LlamaIndex", llama, peers.SETTINGS, dev)),
        **dict(tuned("LlamaIndex with keywords", partial(llama, llm), peers.SETTINGS, dev)),
    }

    results: dict[str, list[tuple[float, ...]]] = {method: [] for method in methods}
    for row in dev + test:  # dev warms everyone up; taking turns shares out the machine's load
        for method, retrieve in methods.items():
            calls = llm.calls
            results[method].append((*measure(retrieve, row), llm.calls - calls))

    print("| Retriever | An answer | All answers | Tokens | Median ms | p95 ms | LLM calls |")
    for method, rows in results.items():
        some, every, tokens, milliseconds, calls = np.array(rows[len(dev) :]).T
        median, slow = np.percentile(milliseconds, [50, 95])
        print(
            f"| {method} | {100 * some.mean():.1f} | {100 * every.mean():.1f} "
            f"| {tokens.mean():,.0f} | {median:.0f} | {slow:.0f} | {calls.mean():.0f} |"
        )
    firsts = [result.answers[:1] for result in ours.search_many([row["question"] for row in test])]
    hits = [any(a.name in row["answers"] for a in f) for f, row in zip(firsts, test, strict=True)]
    print(f"graph-agents' first answer is right for {100 * np.mean(hits):.1f}%.")


def main(name: str = "pathquestion") -> None:
    with tempfile.TemporaryDirectory() as home:
        apoc.install(home)  # LlamaIndex writes through it
        with LocalNeo4j(Path(home)) as server:
            compare(name, server)


if __name__ == "__main__":
    main(*sys.argv[1:])
