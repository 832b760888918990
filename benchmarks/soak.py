"""Memory and connections over 10,000 queries: `python -m benchmarks.soak`."""

import gc
import os
from pathlib import Path

from langchain_core.runnables import RunnableLambda

from benchmarks import retriever_data as data
from graph_agents import Backbone, GraphRetriever, Router, load_graph, open_graph

QUERIES, EVERY = 10_000, 2_000


def main() -> None:
    questions = [row["question"] for row in data.questions("pathquestion/3hop/train", EVERY)]
    echo = RunnableLambda(str)
    prices = {"input_price": 1.0, "output_price": 1.0}
    router = Router([Backbone(name, echo, **prices) for name in ("a", "b")], default="a")
    with data.server() as running:
        load_graph(data.graph_file("pathquestion"), running.uri, auth=running.auth)
        retriever = GraphRetriever.from_graph(open_graph(running.uri, auth=running.auth))
        for done in range(EVERY, QUERIES + 1, EVERY):
            for question in questions:
                retriever.search(question)
                router.decide(question)
            gc.collect()
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 2**20
            descriptors = len(list(Path("/proc/self/fd").iterdir()))
            print(f"{done:6,} queries: {megabytes:.0f} MB, {descriptors} descriptors", flush=True)
        retriever.graph.close()


if __name__ == "__main__":
    main()
