"""langchain-community's graph objects as sources, with no database.

Usage: python -m integrations.langchain.community_graphs
"""

from langchain_community.graphs import NetworkxEntityGraph
from langchain_community.graphs.graph_document import GraphDocument, Node, Relationship
from langchain_community.graphs.networkx_graph import KnowledgeTriple
from langchain_core.documents import Document

from graph_agents import GraphRetriever

# What a graph transformer would extract: a chunk, and its (head, type, relation, tail, type) facts.
EXTRACTED = {
    "Titan, the largest moon of Saturn, was found by Christiaan Huygens in 1655.": [
        ("Titan", "Moon", "ORBITS", "Saturn", "Planet"),
        ("Christiaan Huygens", "Person", "DISCOVERED", "Titan", "Moon"),
    ],
    "Christiaan Huygens was born into a wealthy family of The Hague.": [
        ("Christiaan Huygens", "Person", "BORN_IN", "The Hague", "City"),
    ],
    "Galileo Galilei, a native of Pisa, saw Europa circling Jupiter in 1610.": [
        ("Europa", "Moon", "ORBITS", "Jupiter", "Planet"),
        ("Galileo Galilei", "Person", "DISCOVERED", "Europa", "Moon"),
        ("Galileo Galilei", "Person", "BORN_IN", "Pisa", "City"),
    ],
}
QUESTION = "Where was the person who discovered Titan born?"


def graph_documents():
    documents = []
    for chunk, facts in EXTRACTED.items():
        links = [
            Relationship(source=Node(id=head, type=one), type=name, target=Node(id=tail, type=two))
            for head, one, name, tail, two in facts
        ]
        nodes = [node for link in links for node in (link.source, link.target)]
        documents.append(GraphDocument(nodes=nodes, relationships=links, source=Document(chunk)))
    return documents


def entity_graph():
    graph = NetworkxEntityGraph()
    for facts in EXTRACTED.values():
        for head, _, relation, tail, _ in facts:
            graph.add_triple(KnowledgeTriple(head, relation, tail))
    return graph


def main():
    for source in graph_documents(), entity_graph():  # only the documents keep their chunks
        print(GraphRetriever.from_graph(source).search(QUESTION).context, end="\n\n")


if __name__ == "__main__":
    main()
