"""Ask a served model many closed questions at once, inside a budget.

Usage: python integrations/vllm/app.py MODEL [URL]
"""

import asyncio
import os
import sys

from langchain_openai import ChatOpenAI

from graph_agents import Budget, Caller, Meter

TOPICS = ["astronomy", "cooking", "football"]
TEXTS = [
    "Saturn's rings are made mostly of ice.",
    "Simmer the onions in butter until they are soft.",
    "The striker scored twice in the second half.",
    "A comet's tail points away from the Sun.",
]
# What the prompts share goes first, where the server can cache it.
SHARED = "You sort short texts by topic. Read the text, and give the one topic that fits it best."


def served_model(name, url):
    key = os.environ.get("VLLM_API_KEY", "unused")
    return ChatOpenAI(
        model=name, base_url=url, api_key=key, temperature=0, max_tokens=32, timeout=120
    )


async def main(name, url="http://127.0.0.1:8000/v1"):
    caller = Caller(served_model(name, url), meter=Meter(Budget(calls=10)))
    prompts = [[("system", SHARED), ("user", text)] for text in TEXTS]
    choices = await asyncio.gather(*(caller.achoose(prompt, TOPICS) for prompt in prompts))
    for text, choice in zip(TEXTS, choices, strict=True):
        print(f"{choice.value or 'unclear'}: {text}")
    print((await caller.aask("What is the capital of France?")).text)
    print(caller.meter.usage)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
