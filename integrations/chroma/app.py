"""Find the nearest text with Chroma: in this process, or on a server if a URL is given.

Usage: python integrations/chroma/app.py [URL]
"""

import sys

from graph_agents import Embedder, build_index

TEXTS = [
    "Saturn's rings are made mostly of ice.",
    "Simmer the onions in butter until they are soft.",
    "The striker scored twice in the second half.",
]
QUERIES = ["a recipe", "planets"]


def main(url=None):
    embedder = Embedder()
    with build_index(embedder.embed(TEXTS), chroma=url or True) as index:
        rows, scores = index.search(embedder.embed(QUERIES), k=1)
    for query, [row], [score] in zip(QUERIES, rows, scores, strict=True):
        print(f"{query}: {TEXTS[row]} ({score:.2f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
