"""The local chat model on 32 calls: one after another, and all at once. CPU time.

Run with OMP_NUM_THREADS=1.
"""

import time

from graph_agents import LocalChatModel

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = [f"Write a long story about the number {n}." for n in range(10, 42)]


def main():
    model = LocalChatModel(model=MODEL, max_tokens=16)
    model.invoke("Warm up.")
    for name, options in {"16 tokens of text": {}, "closed choice": {"choices": "ABC"}}.items():
        start = time.process_time()
        for prompt in PROMPTS:
            model.invoke(prompt, **options)
        middle = time.process_time()
        model.batch(PROMPTS, **options)
        alone, together = middle - start, time.process_time() - middle
        print(f"{name}: {alone:.1f} s alone, {together:.1f} s together, {alone / together:.1f}x")


if __name__ == "__main__":
    main()
