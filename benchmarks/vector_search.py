"""Where exact search loses to Chroma. Vectors are generated; times are CPU time.

Run with OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1. CPU time counts all of Chroma's threads.
"""

import argparse
import time

import numpy as np

from graph_agents.vectors.index import build_index

DIMENSIONS = 384
QUERIES = 1_000
K = 10


def generated(count, rng):
    """Unit vectors round 100 topics that, like text embeddings, vary in few directions."""
    latent = rng.normal(size=(100, 32))[rng.integers(100, size=count)]
    latent += rng.normal(size=latent.shape)
    vectors = latent.astype(np.float32) @ rng.standard_normal((32, DIMENSIONS), np.float32)
    vectors += 2 * rng.standard_normal(vectors.shape, np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def timed(function, *args):
    start = time.process_time()
    result = function(*args)
    return result, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 50_000, 100_000, 200_000])
    sizes = sorted(parser.parse_args().sizes)
    data = generated(QUERIES + sizes[-1], np.random.default_rng(0))
    queries, vectors = data[:QUERIES], data[QUERIES:]

    print("vectors | exact ms a query | Chroma ms a query | build s | recall | all-pairs ratio")
    build = 0.0
    with build_index(vectors[:0], chroma=True) as chroma:
        for size in sizes:
            build += timed(chroma.add, vectors[len(chroma) : size])[1]
            found, approximate = timed(chroma.search, queries, K)
            truth, exact = timed(build_index(vectors[:size], chroma=False).search, queries, K)
            recall = (found.rows[:, :, None] == truth.rows[:, None, :]).any(2).mean()
            # Chroma's time over exact search's, to build and then search once for every vector.
            ratio = (build + approximate * size / QUERIES) / (exact * size / QUERIES)
            print(
                f"{size:,} | {exact * 1e3 / QUERIES:.2f} | {approximate * 1e3 / QUERIES:.2f} | "
                f"{build:.0f} | {recall:.3f} | {ratio:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
