"""The retriever benchmarks' graphs and questions."""

import csv
import gzip
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import neo4j

from benchmarks.data import DATA
from graph_agents.retrieval.teaching.fitting import Pair
from graph_agents.stores.cypher import quoted
from integrations.neo4j.server import LocalNeo4j

KGQA = DATA / "kgqa"
HOPS = {"metaqa": (1, 2, 3), "pathquestion": (2, 3)}

# Ways to ask about a film from each end. They are written for this benchmark, not for the product.
_CLAUSES = {
    "directed_by": ("were directed by {}", "did {} direct"),
    "written_by": ("were written by {}", "did {} write"),
    "starred_actors": ("star {}", "did {} act in"),
    "has_genre": ("are in the genre {}", None),
    "release_year": ("were released in {}", None),
    "in_language": ("are in the language {}", None),
}


def graph_file(name: str) -> Path:
    return KGQA / name / "triples.tsv.gz"


def triples(name: str, file: str = "triples.tsv.gz") -> list[list[str]]:
    with gzip.open(KGQA / name / file, "rt", encoding="utf-8") as lines:
        return list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def questions(path: str, limit: int | None = None) -> list[dict]:
    """A seeded sample of a file such as `metaqa/3hop/test`."""
    lines = gzip.decompress((KGQA / f"{path}.jsonl.gz").read_bytes()).splitlines()
    return [*map(json.loads, random.Random(0).sample(lines, min(limit or len(lines), len(lines))))]


def pairs(rows: list[dict]) -> list[Pair]:
    return [Pair(row["question"], row["answers"]) for row in rows]


def training_pairs(name: str, count: int) -> list[Pair]:
    """`count` pairs in all, spread evenly over the numbers of hops."""
    each = -(-count // len(HOPS[name]))
    rows = [row for hops in HOPS[name] for row in questions(f"{name}/{hops}hop/train", each)]
    return pairs(random.Random(0).sample(rows, count))


def two_entity_pairs(count: int, seed: int) -> list[Pair]:
    """Generated questions for the films that have two given facts."""
    rng, facts, films = random.Random(seed), defaultdict(list), defaultdict(set)
    for film, relation, value in triples("metaqa"):
        if relation in _CLAUSES:
            facts[film].append((relation, value))
            films[relation, value].add(film)
    rich = sorted(film for film, listed in facts.items() if len(listed) >= 4)
    made: list[Pair] = []
    while len(made) < count:
        first, second = rng.sample(facts[rng.choice(rich)], 2)
        active = _CLAUSES[first[0]][1]
        if first[1] != second[1] and (active or _CLAUSES[second[0]][1]):
            one, two = (_CLAUSES[relation][0].format(value) for relation, value in (first, second))
            forms = [f"which movies {one} and {two}", f"list the films that {one} and {two}"]
            forms += [f"what films that {two} {active.format(first[1])}"] if active else []
            made.append(Pair(rng.choice(forms), sorted(films[first] & films[second])))
    return made


@contextmanager
def server(**sizes: str) -> Iterator[LocalNeo4j]:
    with tempfile.TemporaryDirectory() as home, LocalNeo4j(Path(home), **sizes) as running:
        yield running


def write_example_graph(running: LocalNeo4j, name: str) -> None:
    """Replace the database with a Neo4j example graph, its labels and properties restored."""
    ends = {r: (h, t) for graph, h, r, t in triples("schemas", "schemas.tsv.gz") if graph == name}
    labels, properties, edges = {}, defaultdict(dict), defaultdict(list)
    for head, relation, tail in triples(name):
        if relation in ends:
            labels[head], labels[tail] = ends[relation]
            edges[relation].append([head, tail])
        else:
            properties[head][relation] = int(tail) if tail.isdigit() else tail
    # A node with no edge takes the label of the nodes that have the same properties.
    label_of = {frozenset(properties[node]): label for node, label in labels.items()}
    nodes = defaultdict(list)
    for node in properties | labels:
        label = labels.get(node) or label_of[frozenset(properties[node])]
        nodes[label].append({"name": node, **properties[node]})
    with neo4j.GraphDatabase.driver(running.uri, auth=running.auth) as driver:
        driver.execute_query("MATCH (n) DETACH DELETE n")
        for label, rows in nodes.items():
            driver.execute_query(
                f"UNWIND $rows AS p CREATE (n:{quoted(label)}) SET n = p", rows=rows
            )
        for relation, rows in edges.items():
            head, tail = map(quoted, ends[relation])
            driver.execute_query(
                f"""UNWIND $rows AS row
                MATCH (a:{head} {{name: row[0]}}), (b:{tail} {{name: row[1]}})
                CREATE (a)-[:{quoted(relation)}]->(b)""",
                rows=rows,
            )
