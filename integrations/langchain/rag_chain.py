"""A RAG chain that you already have, with the graph searched beside its vector store.

Usage: python -m integrations.langchain.rag_chain MODEL
"""

import sys

from langchain_classic.retrievers import EnsembleRetriever
from langchain_core.embeddings import Embeddings
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.vectorstores import InMemoryVectorStore
from sentence_transformers import SentenceTransformer

from graph_agents import SAMPLE_GRAPH, GraphRetriever, load_model

NOTES = [
    "The neutron was discovered in 1932, at the Cavendish Laboratory.",
    "Penicillin was first noticed in 1928, as a mould on a culture plate.",
]
PROMPT = ChatPromptTemplate([("user", "Answer from this alone:\n{context}\n\n{question}")])


class ShortEmbeddings(Embeddings):
    """Stands for your own `Embeddings`: the scorer was not trained on these vectors."""

    def __init__(self):
        self.encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")

    def embed_documents(self, texts):
        return self.encoder.encode(texts, truncate_dim=256).tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]


def rag_chain(retriever, model):
    """Nothing here knows about graphs."""
    context = retriever | (lambda documents: "\n\n".join(d.page_content for d in documents))
    inputs = {"context": context, "question": RunnablePassthrough()}
    return inputs | PROMPT | model | StrOutputParser()


def main(model):
    embeddings = ShortEmbeddings()
    notes = InMemoryVectorStore.from_texts(NOTES, embeddings).as_retriever(search_kwargs={"k": 1})
    graph = GraphRetriever.from_graph(SAMPLE_GRAPH, embeddings=embeddings, k=5)
    chain = rag_chain(EnsembleRetriever(retrievers=[graph, notes]), load_model(model))
    print(chain.invoke("Who discovered the neutron?"))


if __name__ == "__main__":
    main(*sys.argv[1:])
