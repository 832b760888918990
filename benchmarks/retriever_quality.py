"""The retriever's accuracy beside its baselines: `python -m benchmarks.retriever_quality`."""

import argparse
import random
from collections import defaultdict

import numpy as np

from benchmarks import retriever_data as data
from benchmarks.paper_pipeline import PaperPipeline
from graph_agents import GraphRetriever, SearchResult, open_graph
from graph_agents.evaluation import retriever as evaluation
from graph_agents.retrieval.scorer import PRETRAINED
from graph_agents.retrieval.teaching.fitting import is_hit
from graph_agents.stores.protocol import Relation, Step

SAMPLE = 1_000  # questions from each file
BASELINE_SAMPLE = 300  # the first of those


def report(title: str, retriever: GraphRetriever, rows: list[dict], hops: int = 0) -> None:
    """With `hops`, the baselines run too, and are told how deep to go."""
    ours = evaluation.our_methods(retriever)
    for i, method in enumerate(evaluation.methods(retriever, hops) if hops else ours):
        asked = data.pairs(rows if i < len(ours) else rows[:BASELINE_SAMPLE])
        s = evaluation.score(method, asked)
        print(
            f"{title:28} {s.method:30} n={len(asked):<5} Hits@1 {s.hits_at_1:6.1%}  "
            f"in context {s.in_context:6.1%}  F1 {s.f1 or np.nan:6.1%}",
            flush=True,
        )


def hits(results: list[SearchResult], rows: list[dict]) -> np.ndarray:
    return np.array([is_hit(r, row["answers"]) for r, row in zip(results, rows, strict=True)])


def no_labels(split: str) -> None:
    for name, all_hops in data.HOPS.items():
        graph = open_graph(data.graph_file(name))
        taught, untaught = (GraphRetriever.from_graph(graph, scorer=s) for s in (None, PRETRAINED))
        for hops in all_hops:
            rows = data.questions(f"{name}/{hops}hop/{split}", SAMPLE)
            report(f"{name} {hops}-hop", taught, rows, hops)
            texts = [row["question"] for row in rows]
            results = taught.search_many(texts)
            scores = np.array([r.answers[0].score if r.answers else 0 for r in results])
            bins = np.minimum(scores * 10, 9).astype(int)
            error = np.abs(np.bincount(bins, hits(results, rows) - scores)).sum() / len(rows)
            alone = hits(untaught.search_many(texts), rows).mean()
            print(f"  calibration error {error:.1%}; Hits@1 with no self-teaching {alone:.1%}")


def freebase(split: str) -> None:
    path = "fb15k237/webqsp/test" if split == "test" else "fb15k237/webquestions/dev"
    report(path, GraphRetriever.from_graph(data.graph_file("fb15k237")), data.questions(path), 1)


def neo4j_examples(split: str) -> None:
    with data.server() as running:
        for name in ("neo4j-northwind", "neo4j-movies"):
            data.write_example_graph(running, name)
            graph = open_graph(running.uri, auth=running.auth)
            report(name, GraphRetriever.from_graph(graph), data.questions(f"{name}/{split}"), 3)
            graph.close()


def two_entities(split: str) -> None:
    rows = [pair._asdict() for pair in data.two_entity_pairs(500, seed=split == "test")]
    report("two entities, generated", GraphRetriever.from_graph(data.graph_file("metaqa")), rows)


def refusals(split: str) -> None:
    """Entities are deleted from the graph, or lack the relation asked for."""
    for name, all_hops in data.HOPS.items():
        triples = data.triples(name)
        rows = [r for h in all_hops for r in data.questions(f"{name}/{h}hop/{split}", 150)]
        gone = {row["entities"][0].lower() for row in rows}
        rest = [t for t in triples if gone.isdisjoint((t[0].lower(), t[2].lower()))]
        results = GraphRetriever.from_graph(rest).search_many([row["question"] for row in rows])
        refused, guessed = np.mean([(not r.answers, r.status == "partial") for r in results], 0)
        print(
            f"{name}: entity not in the graph, n={len(rows)}: "
            f"refused {refused:.1%}, partial {guessed:.1%}"
        )

    steps = defaultdict(set)
    for head, relation, tail in data.triples("metaqa"):
        steps[head].add(str(Step(Relation(relation))))
        steps[tail].add(str(Step(Relation(relation), False)))
    rng, asked = random.Random(0), []
    rows = data.questions(f"metaqa/1hop/{split}", SAMPLE)
    for row in rows:  # the same question about another entity of the kind, which lacks the relation
        [entity], [[step]], other = row["entities"], row["paths"], rng.choice(rows)["entities"][0]
        if step not in steps[other] and steps[other] & steps[entity]:
            asked.append(row["question"].replace(entity, other))
    results = GraphRetriever.from_graph(data.graph_file("metaqa")).search_many(asked)
    print(
        f"metaqa: relation missing, n={len(asked)}: "
        f"refused {np.mean([not r.answers for r in results]):.1%}"
    )


def trained(split: str) -> None:
    for name, count in (("metaqa", 100), ("pathquestion", 100), ("metaqa", 1_000)):
        retriever = GraphRetriever.from_graph(data.graph_file(name))
        print(retriever.fit(data.training_pairs(name, count)))
        for hops in data.HOPS[name]:
            rows = data.questions(f"{name}/{hops}hop/{split}", SAMPLE)
            report(f"{name} {hops}-hop, {count} pairs", retriever, rows)


def as_in_the_paper(split: str) -> None:
    """1,000 training questions of MetaQA 3-hop, and gold entities."""
    training = data.questions("metaqa/3hop/train", 1_000)
    rows = data.questions(f"metaqa/3hop/{split}", 3 * SAMPLE)
    retriever = GraphRetriever.from_graph(data.graph_file("metaqa"))
    retriever.fit(data.pairs(training))
    for paths, asked in (("scored", rows), ("shortest", rows[:BASELINE_SAMPLE])):
        results = [
            retriever.search(r["question"], entities=r["entities"], paths=paths) for r in asked
        ]
        right = hits(results, asked)
        follows = [
            ["~" * (not hop.forward) + hop.relation for hop in result.answers[0].paths[0]]
            == row["paths"][0]
            for result, row, hit in zip(results, asked, right, strict=True)
            if hit
        ]
        print(
            f"{paths} paths, n={len(asked)}: Hits@1 {right.mean():.1%}, "
            f"follow the gold chain {np.mean(follows):.1%}",
            flush=True,
        )
    paper = PaperPipeline(retriever.graph)
    paper.train(training, epochs=6)
    found = [
        paper.retrieve(r["question"], r["entities"][0])[0][-1] in r["answers"]
        for r in rows[:SAMPLE]
    ]
    print(
        f"the paper's pipeline, our reimplementation, n={len(found)}: Hits@1 {np.mean(found):.1%}"
    )


PARTS = (no_labels, freebase, neo4j_examples, two_entities, refusals, trained, as_in_the_paper)


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.split)


if __name__ == "__main__":
    main()
