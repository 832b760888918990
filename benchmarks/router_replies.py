"""The default comparison of replies, on full texts, against the answers recorded for them.

python -m benchmarks.router_replies [SPLIT]
"""

import sys

import polars as pl

from benchmarks.router import files
from graph_agents.files.tables import read_table
from graph_agents.routing.replies import same_answer


def main() -> None:
    queries, outcomes, _ = files("faithful_cot")
    cell = {"id": (), "model": ()}
    texts = read_table(queries.with_name("decompositions.jsonl.gz"), cell | {"completion": ()})
    pairs = (
        texts.join(read_table(outcomes, cell | {"reply": ()}), on=list(cell))
        .group_by("id")
        .agg(pl.col("completion").fill_null(""), "reply")
        .join(read_table(queries, {"id": (), "task": (), "split": ()}), on="id")
        .filter(split=(sys.argv[1:] or ["test"])[0])
    )
    pairs = pairs.with_columns(
        ours=pl.Series([same_answer(*both) for both in pairs["completion"].to_list()]),
        recorded=pl.Series([a is not None and a == b for a, b in pairs["reply"].to_list()]),
    )
    shares = {
        "pairs": pl.len(),
        "match": (pl.col("ours") == pl.col("recorded")).mean(),
        "only we see agreement": (pl.col("ours") & ~pl.col("recorded")).mean(),
    }
    print(pairs.group_by("task").agg(**shares).sort("task"), pairs.select(**shares))


if __name__ == "__main__":
    main()
