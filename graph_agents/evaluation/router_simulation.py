"""A simulated environment in which splitting pays for some queries only, and the best is known.

Its backbones, embeddings and judge go through the real calibration and the real workflow graph.
A query names its topic and one or three facts. A model gets each fact right by chance, and does
worse when asked three at once. Chance is a hash of the model and the text, so runs repeat.
"""

import random
import re
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from graph_agents.routing.backbone import Backbone
from graph_agents.routing.roles import EXECUTOR, PLANNER, SUMMARIZER
from graph_agents.routing.trace import Run

TOKENS = 100  # read and written by every call
PRICES = {"small": 0.5, "large": 10.0}
# The chance of a right answer by topic. A "chain" has three facts, each as hard as an "easy" query.
# A "knot" has three facts too, but they are as hard apart as together.
SKILL = {
    "small": {"easy": 0.95, "hard": 0.25, "chain": 0.15, "knot": 0.2},
    "large": {"easy": 0.96, "hard": 0.90, "chain": 0.45, "knot": 0.8},
}
PARTS = {"easy": "easy", "hard": "hard", "chain": "easy", "knot": "hard"}
TOPICS = list(PARTS)
_WIDTH = 3
_QUERY = re.compile(rf"({'|'.join(TOPICS)}) query ([\d-]+)")
_PROSE = "Having thought about this for a good long while, I would say that {}."
_RIGHT, _WRONG = "it is right", "it is wrong"


def queries(count: int, start: int = 0) -> list[str]:
    return [f"{random.Random(n).choice(TOPICS)} query {n}" for n in range(start, start + count)]


def topic_of(query: str) -> str:
    return query.split()[0]


def judge(query: str, answer: str) -> float:
    return float(_RIGHT in answer)


def backbones() -> list[Backbone]:
    return [Backbone(name, _Model(model=name), input_price=price) for name, price in PRICES.items()]


def expected_return(run: Run, cost_weight: float) -> float:
    """What a run's choices earn on average, free of the luck of this one."""
    executed = [step for step in run["steps"] if step["role"] == EXECUTOR.name]
    right = np.prod([SKILL[step["model"]][topic_of(step["query"])] for step in executed])
    return float(right) - sum(_price(step["model"], cost_weight) for step in run["steps"])


def best_returns(topic: str, cost_weight: float) -> dict[str, float]:
    """The expected return of the best direct answer, and of the best workflow that splits."""
    price = partial(_price, cost_weight=cost_weight)
    cheapest = min(map(price, PRICES))
    split = (
        float(np.prod([SKILL[m][PARTS[topic]] for m in models])) - sum(map(price, models))
        for models in combinations_with_replacement(PRICES, _WIDTH)
    )
    return {
        "direct": max(SKILL[model][topic] - price(model) for model in PRICES),
        "split": max(split) - 2 * cheapest,
    }


def _price(model: str, cost_weight: float) -> float:
    return cost_weight * PRICES[model] / PRICES["large"]


class TopicEmbeddings(Embeddings):
    """A query's topic, under noise."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        chance = random.Random(text)
        return [chance.gauss(topic in text, 0.1) for topic in TOPICS]


class _Model(BaseChatModel):
    """Replies are prose with no final answer, so second opinions play no part."""

    model: str

    @property
    def _llm_type(self) -> str:
        return "simulated"

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        role, prompt = messages[0].text, messages[-1].text
        topic, number = _QUERY.findall(prompt)[-1]
        if role.startswith(PLANNER.instructions):
            text = "\n".join(
                f"{n}. {PARTS[topic]} query {number}-{n}" for n in range(1, _WIDTH + 1)
            )
        else:
            right = random.Random(f"{self.model} {number}").random() < SKILL[self.model][topic]
            if role.startswith(SUMMARIZER.instructions):
                right = _WRONG not in prompt
            text = _PROSE.format(_RIGHT if right else _WRONG)
        usage = {"input_tokens": TOKENS, "output_tokens": TOKENS, "total_tokens": 2 * TOKENS}
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(text, usage_metadata=usage))]
        )
