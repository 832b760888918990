"""What users would do instead, with the same embeddings and the same context budget."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graph_agents.errors import InputError
from graph_agents.retrieval.context import relation_words, within
from graph_agents.retrieval.retriever import GraphRetriever
from graph_agents.retrieval.walking import Layer
from graph_agents.retrieval.words import FOCUS, OTHER, plain_name

MAX_TRIPLES = 1_000_000
_SEEDS = 3
_BEAM = 30
_TRIPLES_IN_CONTEXT = 100


class Retrieved(NamedTuple):
    answers: list[str]
    context: str


class TripleSearch:
    """Every triple of the graph as an embedded sentence."""

    def __init__(self, retriever: GraphRetriever) -> None:
        self.embedder = retriever.pipeline.scorer.space.embedder
        self.budget = retriever.context_tokens
        self.triples: list[tuple[str, str, str]] = []
        with retriever.graph.read(retriever.where) as view:
            for relation in view.relations():
                edges = view.sample(relation, MAX_TRIPLES)
                ends = zip(view.nodes(edges.source), view.nodes(edges.target), strict=True)
                self.triples += [(h.name, relation_words(relation.name), t.name) for h, t in ends]
                if len(self.triples) >= MAX_TRIPLES:
                    raise InputError(
                        f"The baselines embed every triple, up to {MAX_TRIPLES:,}: for a larger "
                        "graph pass --no-baselines."
                    )
        self.names, ends_of = np.unique(np.array(self.triples, object)[:, ::2], return_inverse=True)
        self.ends = ends_of.reshape(-1, 2)
        self.vectors = self.embedder.embed([" ".join(triple) for triple in self.triples])

    def nearest(self, question: str) -> Retrieved:
        return self._best(question, self.vectors @ self.embedder.embed_query(question))

    def around_seeds(self, question: str, hops: int) -> Retrieved:
        """The nearest triples within some hops of the nodes whose names are nearest."""
        query = self.embedder.embed_query(question)
        reached = np.zeros(len(self.names), bool)
        reached[np.argsort(-(self._name_vectors @ query))[:_SEEDS]] = True
        for _ in range(hops):
            inside = reached[self.ends].any(1)
            reached[self.ends[inside]] = True
        scores = np.full(len(self.triples), -np.inf)
        scores[inside] = self.vectors[inside] @ query
        return self._best(question, scores)

    @cached_property
    def _name_vectors(self) -> np.ndarray:
        return self.embedder.embed(self.names.tolist())

    def _best(self, question: str, scores: np.ndarray) -> Retrieved:
        """The answer is the end of the best triple that the question does not name."""
        top = np.argpartition(-scores, min(_TRIPLES_IN_CONTEXT, len(scores) - 1))[
            :_TRIPLES_IN_CONTEXT
        ]
        best = [self.triples[i] for i in top[np.argsort(-scores[top])] if scores[i] > -np.inf]
        asked = plain_name(question)
        answers = [end for h, _, t in best for end in (t, h) if plain_name(end) not in asked]
        return Retrieved(answers[:1], _context(map(" ".join, best), self.budget))


def by_chain_text(retriever: GraphRetriever, question: str, hops: int) -> Retrieved:
    """From our own linker's entity, the existing chain whose words are nearest to the question."""
    embedder = retriever.pipeline.scorer.space.embedder
    with retriever.pipeline.reading([question], retriever) as (walker, _, [parsed]):
        if not parsed.mentions:
            return Retrieved([], "")
        mention = max(parsed.mentions, key=lambda m: m.score)
        query = embedder.embed_query(
            " ".join(w for w in parsed.masked(mention) if w not in (FOCUS, OTHER))
        )
        ranked: list[tuple[float, str, Layer]] = []
        beam = [Layer(mention.seeds[0].nodes)]
        for _ in range(hops):
            children = [
                child
                for layer in beam
                for step in sorted(set().union(*walker.view.steps_at(layer.nodes[:100])), key=repr)
                if len((child := walker.step(layer, step)).nodes)
            ]
            texts = [" ".join(relation_words(s.relation.name) for s in c.steps) for c in children]
            scored = zip((embedder.embed(texts) @ query).round(4), texts, children, strict=True)
            level = sorted(scored, key=lambda row: -row[0])[:_BEAM]
            ranked += level
            beam = [layer for _, _, layer in level]
        ranked.sort(key=lambda row: -row[0])
        ends = [sorted(n.name for n in walker.view.nodes(c.nodes)) for _, _, c in ranked[:_BEAM]]
    lines = (f"{row[1]}: {'; '.join(names[:10])}" for row, names in zip(ranked, ends, strict=False))
    return Retrieved(
        ends[0][: retriever.k] if ends else [], _context(lines, retriever.context_tokens)
    )


def _context(lines: Iterable[str], budget: int) -> str:
    return "\n".join(within(lines, budget))
