"""The retriever's speed on MetaQA 3-hop: `python -m benchmarks.retriever_speed`.

The sides of each ratio take turns question by question, and no question is asked twice of a side.
"""

import tempfile
import time
from collections.abc import Callable

import numpy as np
from sentence_transformers import SentenceTransformer

from benchmarks import retriever_data as data
from benchmarks.paper_pipeline import PaperPipeline
from benchmarks.processes import BARE_ENCODING, COMMAND, measure
from graph_agents import Embedder, GraphRetriever, load_graph, open_graph
from graph_agents.vectors.encoder import DEFAULT_MODEL

WARM_UP, TIMED, BATCH = 600, 500, 256


def take_turns(sides: dict[str, Callable[[dict], object]], rows: list[dict]) -> None:
    times: dict[str, list[float]] = {name: [] for name in sides}
    for row in rows:
        for name, run in sides.items():
            start = time.perf_counter()
            run(row)
            times[name].append(1000 * (time.perf_counter() - start))
    for name, spent in times.items():
        median, p95 = np.percentile(spent[WARM_UP:], [50, 95])
        print(f"{name:36} median {median:6.2f} ms, p95 {p95:6.2f} ms", flush=True)


def batching(retriever: GraphRetriever, rows: list[dict]) -> None:
    single = batched = 0.0
    texts = [row["question"] for row in rows]
    for start in range(0, len(texts), 2 * BATCH):
        began = time.perf_counter()
        for text in texts[start : start + BATCH]:
            retriever.invoke(text)
        middle = time.perf_counter()
        retriever.batch(texts[start + BATCH : start + 2 * BATCH])
        single, batched = single + middle - began, batched + time.perf_counter() - middle
    count = len(texts) / 2
    print(
        f"invoke {count / single:.0f} a second, "
        f"batch of {BATCH} {count / batched:.0f}: {single / batched:.1f} times"
    )


def whole_processes(question: str) -> None:
    ask = [COMMAND, "ask", "--graph", data.graph_file("metaqa"), question]
    warm = [("ask, warm", ask), ("import and encode one sentence", BARE_ENCODING)]
    with tempfile.TemporaryDirectory() as cache:
        for title, command in [("ask, empty cache", ask), *2 * warm]:
            print("{:36} {:5.1f} s, {:.2f} GB".format(title, *measure(command, cache)), flush=True)


def main() -> None:
    rows = data.questions("metaqa/3hop/test", WARM_UP + TIMED + 6 * BATCH)
    whole_processes(rows[0]["question"])

    memory = GraphRetriever.from_graph(data.graph_file("metaqa"))
    paper, bare, embedder = (
        PaperPipeline(memory.graph),
        SentenceTransformer(DEFAULT_MODEL),
        Embedder(),
    )
    paper.train(
        data.questions("metaqa/3hop/train", 100), epochs=1
    )  # so that it keeps few candidates
    with data.server() as running:
        load_graph(data.graph_file("metaqa"), running.uri, auth=running.auth)
        live = GraphRetriever.from_graph(open_graph(running.uri, auth=running.auth))
        sides = {
            "MiniLM encoding": lambda row: bare.encode(row["question"]),
            "MiniLM encoding, our precision": lambda row: embedder.embed_query(row["question"]),
            "the paper's pipeline": lambda row: paper.retrieve(row["question"], row["entities"][0]),
            "graph-agents, in memory": lambda row: memory.search(row["question"]),
            "graph-agents, Neo4j": lambda row: live.search(row["question"]),
        }
        take_turns(sides, rows[: WARM_UP + TIMED])
        texts = [row["question"] for row in rows[:TIMED]]
        answers = [
            [[a.name for a in r.answers] for r in side.search_many(texts)]
            for side in (memory, live)
        ]
        same = np.mean([(a[:1] == b[:1], a == b) for a, b in zip(*answers, strict=True)], 0)
        print(
            f"each self-taught, the stores give "
            f"the same first answer {same[0]:.1%}, list {same[1]:.1%}"
        )
        live.graph.close()
    batching(memory, rows[WARM_UP + TIMED :])


if __name__ == "__main__":
    main()
