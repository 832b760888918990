"""Every feature through every interface: `python -m benchmarks.interfaces [small] [large]`.

Models are scripted and answer at once, so the times are the product's own.
"""

import asyncio
import inspect
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from itertools import islice
from pathlib import Path

import numpy as np
from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from mcp import Client, StdioServerParameters
from sentence_transformers import SentenceTransformer

import graph_agents as ga
from benchmarks import generated_graphs as generated
from benchmarks.interface_inputs import PRICES, SIZES, sentences, write_inputs
from benchmarks.processes import BARE_ENCODING, COMMAND, measure
from graph_agents.vectors.encoder import DEFAULT_MODEL

WARM_UP, TIMED, BATCH = 20, 60, 256
TABLES = ("--nodes", "nodes.csv", "--edges", "edges.csv")
LOG = ("--queries", "queries.csv", "--outcomes", "outcomes.csv", "--models", "models.json")


def commands(question: str, text: str) -> None:
    """In this order, the first run of each fills the cache and the second finds it full."""
    ask = ["ask", "--graph", "triples.tsv", question]
    label = ["label", *TABLES, "--out", "labels.csv"]
    bare, _ = measure(BARE_ENCODING, "cache")
    print(f"{'import and encode one sentence':34} {bare:6.1f} s")
    for title, arguments in [
        *(("ask, cold", ask), ("ask, warm", ask), ("label, cold", label), ("label, warm", label)),
        ("train router, cold", ["train", "router", *LOG, "--out", "router"]),
        ("route, warm", ["route", "--router", "router", text]),
    ]:
        seconds, gigabytes = measure([COMMAND, *arguments], "cache")
        print(f"{title:34} {seconds:6.1f} s  {seconds / bare:5.2f} times  {gigabytes:.1f} GB")


async def milliseconds(call: Callable, *arguments: object) -> float:
    start = time.perf_counter()
    if inspect.isawaitable(result := call(*arguments)):
        await result
    return 1000 * (time.perf_counter() - start)


async def take_turns(part: str, calls: dict[str, Callable], texts: Iterator[str]) -> None:
    """Medians, and their ratios to the first call's."""
    rounds = [
        [await milliseconds(call, next(texts)) for call in calls.values()]
        for _ in range(WARM_UP + TIMED)
    ]
    medians = np.median(rounds[WARM_UP:], 0)
    for title, median in zip(calls, medians, strict=True):
        print(f"{part:10} {title:23} {median:6.1f} ms {median / medians[0]:5.2f} times", flush=True)


async def calls(client: Client, questions: Iterator[str], texts: Iterator[str]) -> None:
    model, bare = FakeListChatModel(responses=["Yes."]), SentenceTransformer(DEFAULT_MODEL)

    def served(tool: str, argument: str) -> Callable:
        async def call(text: str) -> None:
            assert not (await client.call_tool(tool, {argument: text})).is_error

        return call

    def chat(graph) -> Callable:
        return lambda text: graph.invoke({"messages": text})

    retriever = ga.GraphRetriever.from_graph("triples.tsv")
    ways = {
        "search": retriever.search,
        "invoke": retriever.invoke,
        "ainvoke": retriever.ainvoke,
        "tool": retriever.as_tool().invoke,
        "answer graph": chat(ga.build_answer_graph(retriever, model)),
        "MCP": served("search_graph", "question"),
    }
    await take_turns("retriever", {"MiniLM encoding": bare.encode} | ways, questions)
    for batch in (retriever.batch, retriever.abatch):
        each = await milliseconds(batch, list(islice(questions, BATCH))) / BATCH
        print(f"retriever  {batch.__name__:23} {each:6.1f} ms a question")

    labeler = ga.NodeLabeler(ga.open_graph(nodes="nodes.csv", edges="edges.csv"))
    tool = labeler.as_tool()
    ways = {
        "label_node": lambda text: labeler.label_node(text=text),
        "alabel_node": lambda text: labeler.alabel_node(text=text),
        "tool": lambda text: tool.invoke({"text": text}),
        "MCP": served("label_node", "text"),
    }
    await take_turns("labeler", {"MiniLM encoding": bare.encode} | ways, texts)
    count = len(labeler.run().labels)
    for run in (labeler.run, labeler.arun):
        print(f"labeler    {run.__name__:23} {await milliseconds(run) / count:6.1f} ms a node")

    prices = {name: {"input_price": p, "output_price": p} for name, p in PRICES.items()}
    router = ga.Router.load("router", [ga.Backbone(name, model, **prices[name]) for name in PRICES])
    ways = {
        "decide": router.decide,
        "adecide": router.adecide,
        "invoke": router.invoke,
        "ainvoke": router.ainvoke,
        "tool": router.as_tool().invoke,
        "chat model": router.as_chat_model().invoke,
        "middleware": chat(create_agent(model, middleware=[ga.RoutingMiddleware(router)])),
        "MCP": served("choose_model", "query"),
    }
    await take_turns("router", {"MiniLM encoding": bare.encode} | ways, texts)


async def main(size: dict[str, int]) -> None:
    write_inputs(Path(), **size)
    questions = iter(generated.questions(size["edges"] // generated.EDGES_PER_NODE, 2_000))
    texts = iter(sentences(2_000, seed=2)[0])
    commands(next(questions), next(texts))
    arguments = ["mcp", "--graph", "triples.tsv", *TABLES, "--router", "router"]
    server = StdioServerParameters(command=COMMAND, args=arguments, env=dict(os.environ))
    async with Client(server) as client:
        await calls(client, questions, texts)


if __name__ == "__main__":
    for name in sys.argv[1:] or SIZES:
        print(name, SIZES[name])
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["GRAPH_AGENTS_CACHE"] = str(Path(folder, "cache"))
            asyncio.run(main(SIZES[name]))
