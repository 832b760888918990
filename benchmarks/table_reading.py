"""`read_table` on a generated triples file, beside polars told the format. CPU time, peak memory.

Run with POLARS_MAX_THREADS=1. Each reader runs in a fresh process.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from graph_agents.files.tables import read_table

COLUMNS = {"head": 1_000_000, "relation": 200, "tail": 1_000_000}


def generate(path, rows):
    rng = np.random.default_rng(0)
    numbers = pl.LazyFrame({name: rng.integers(n, size=rows) for name, n in COLUMNS.items()})
    names = numbers.select(pl.format(f"{name} {{}}", name).alias(name) for name in COLUMNS)
    names.sink_csv(path, separator="\t")


def ours(path):
    return read_table(path, dict.fromkeys(COLUMNS, ()))


def bare_polars(path):
    return pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)


def measure(reader, path):
    start = time.process_time()
    rows = reader(path).height
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return f"{reader.__name__}: {rows:,} rows, {seconds:.1f} s, {peak:.2f} GB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", type=int, default=10_000_000)
    context = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        path = Path(folder) / "triples.tsv"
        pool.submit(generate, path, parser.parse_args().rows).result()
        print(f"{path.stat().st_size / 1e6:.0f} MB")
        for reader in (bare_polars, ours):
            print(pool.submit(measure, reader, path).result())


if __name__ == "__main__":
    main()
