"""neo4j-graphrag's and LlamaIndex's retrievers, each as a function from a question to a context."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

import neo4j
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.graph_stores.types import EntityNode, Relation
from llama_index.core.indices.property_graph import (
    LLMSynonymRetriever,
    PGRetriever,
    VectorContextRetriever,
)
from llama_index.core.llms import CompletionResponse, MockLLM
from llama_index.graph_stores.neo4j import Neo4jPropertyGraphStore
from neo4j_graphrag.embeddings import Embedder as GraphRagEmbedder
from neo4j_graphrag.retrievers import VectorCypherRetriever
from neo4j_graphrag.types import RetrieverResultItem

from graph_agents import Embedder

VECTOR_INDEX = "entity"  # LlamaIndex makes it

Retrieve = Callable[[str], str]
_embedder = Embedder()  # the same model, run the same way, for everyone

SETTINGS = [
    {"seeds": seeds, "hops": hops, "edges": edges}
    for seeds, hops, edges in product((1, 4), (2, 3), (30, 100, 1000))
]


def write_graph(store: Neo4jPropertyGraphStore, triples: Sequence[Sequence[str]]) -> None:
    """As LlamaIndex lays a graph out, since it reads no other. Each node has its name's vector."""
    names = sorted({name for head, _, tail in triples for name in (head, tail)})
    vectors = _embedder.embed(names).tolist()
    store.upsert_nodes(
        [EntityNode(name=n, embedding=v) for n, v in zip(names, vectors, strict=True)]
    )
    store.upsert_relations([Relation(source_id=h, label=r, target_id=t) for h, r, t in triples])
    store.structured_query("CREATE INDEX FOR (n:__Entity__) ON (n.name)")
    store.structured_query("CALL db.awaitIndexes(600)")


class _ForGraphRag(GraphRagEmbedder):
    def embed_query(self, text: str) -> list[float]:
        return _embedder.embed_query(text).tolist()


def graphrag(
    driver: neo4j.Driver, *, seeds: int, hops: int, edges: int, outgoing: bool = False
) -> Retrieve:
    """The user writes the Cypher. This one lists the edges around each seed, nearest first."""
    arrow = "->" if outgoing else "-"
    levels = " UNION ALL ".join(
        f"MATCH (node)-[path*{depth}]{arrow}() WITH DISTINCT path[-1] AS r LIMIT {edges} RETURN r"
        for depth in range(1, hops + 1)
    )
    query = f"""CALL (node) {{ {levels} }} WITH DISTINCT r LIMIT {edges}
        RETURN startNode(r).name + ' ' + type(r) + ' ' + endNode(r).name + '.' AS text"""
    retriever = VectorCypherRetriever(
        driver,
        VECTOR_INDEX,
        query,
        _ForGraphRag(),
        lambda record: RetrieverResultItem(content=record["text"]),
    )
    return lambda question: "\n".join(
        item.content for item in retriever.search(query_text=question, top_k=seeds).items
    )


class _ForLlamaIndex(BaseEmbedding):
    def _get_query_embedding(self, query: str) -> list[float]:
        return _embedder.embed_query(query).tolist()

    async def _aget_query_embedding(self, query: str) -> list[float]:
        return self._get_query_embedding(query)

    _get_text_embedding = _get_query_embedding


class PerfectKeywords(MockLLM):
    """Simulates the best LLM that the synonym retriever could have: it knows the gold entities."""

    entities: Mapping[str, Sequence[str]] = {}
    calls: int = 0

    def complete(self, prompt: str, formatted: bool = False, **_: object) -> CompletionResponse:
        self.calls += 1
        return CompletionResponse(text="^".join(self.entities[prompt]))


class _Synonyms(LLMSynonymRetriever):
    def _parse_llm_output(self, output: str) -> list[str]:
        """Its own parser capitalises each keyword, which would then match few of these names."""
        return output.split("^")


def llama_index(
    store: Neo4jPropertyGraphStore,
    llm: PerfectKeywords | None = None,
    *,
    seeds: int,
    hops: int,
    edges: int,
) -> Retrieve:
    """The vector retriever, and with `llm` the synonym retriever too, as in its default set-up."""
    shared = {"include_text": False, "path_depth": hops, "limit": edges}
    vector = VectorContextRetriever(
        store, embed_model=_ForLlamaIndex(), similarity_top_k=seeds, **shared
    )
    parts = [vector]
    if llm:
        parts.append(_Synonyms(store, llm=llm, synonym_prompt="{query_str}", **shared))
    retriever = PGRetriever(parts, use_async=False)
    return lambda question: "\n".join(node.text for node in retriever.retrieve(question))
