"""A small made-up world for testing the router's logic: three models and three kinds of query.

On "easy" queries every model is right. On "hard" ones only `large` is. On "tricky" ones the two
cheap models are each right 75% of the time, and never give the same wrong answer.
"""

import json
import random
import re

from langchain_core.embeddings import Embeddings

from graph_agents.routing.backbone import Backbone
from graph_agents.routing.router import Router
from tests.support.models import ScriptedModel

TOPICS = ("easy", "hard", "tricky")
PRICES = {"tiny": 0.1, "small": 0.2, "large": 10.0}


class WordEmbeddings(Embeddings):
    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        chance = random.Random(ascii(text))
        return [chance.gauss(topic in text, 0.05) for topic in TOPICS]


def answer(model, query):
    """ "42" is always the right answer."""
    luck = random.Random(f"{model} {query}").random()
    right = model == "large" or "easy" in query or ("tricky" in query and luck < 0.75)
    return "42" if right else f"{model}-mistake"


def tricky(*right):
    """A new tricky query on which just these cheap models are right."""
    queries = (f"tricky {n}" for n in range(500, 999))
    return next(
        q for q in queries if {m for m in ("tiny", "small") if answer(m, q) == "42"} == {*right}
    )


def scripted(name, **options):
    def reply(prompt):
        query = re.findall(rf"(?:{'|'.join(TOPICS)}) \d+", prompt)
        return f"{name} says so.\nFinal answer: {answer(name, query[-1] if query else 'easy')}"

    return ScriptedModel(**{"reply": reply, "model": name, **options})


def backbones(**models):
    return [
        Backbone(name, models.get(name) or scripted(name), input_price=price)
        for name, price in PRICES.items()
    ]


def fails(prompt):
    raise TimeoutError("no answer in time")


def write_log(folder, count=240, keep=lambda number, model: True, fields=("reply",), query=None):
    """Write the three files of a log, and return their paths."""
    texts = [f"{TOPICS[n % 3]} {100 + n}" for n in range(count)]
    outcomes = [
        {"id": n, "model": model, "score": int(answer(model, text) == "42")}
        | {name: {"reply": answer(model, text), "cost_usd": price / 1e4}[name] for name in fields}
        for n, text in enumerate(texts)
        for model, price in PRICES.items()
        if keep(n, model)
    ]
    tables = {
        "queries": [{"id": n, "query": text, **(query or {})} for n, text in enumerate(texts)],
        "outcomes": outcomes,
        "models": [{"name": name, "input_price_per_mtok": p} for name, p in PRICES.items()],
    }
    for name, rows in tables.items():
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return [folder / f"{name}.jsonl" for name in tables]


def new_router(models=None, **options):
    return Router(models or backbones(), embeddings=WordEmbeddings(), **options)


def models_of(run):
    return [step["model"] for step in run["steps"]]
