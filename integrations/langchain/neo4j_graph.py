"""Ask a graph that langchain-neo4j wrote, and get its source chunks back as evidence.

Usage: python -m integrations.langchain.neo4j_graph URI

It writes to that database. `add_graph_documents` needs APOC; the retriever does not.
"""

import os
import sys

from langchain_neo4j import Neo4jGraph

from graph_agents import GraphRetriever
from integrations.langchain.community_graphs import QUESTION, graph_documents


def main(uri):
    database = os.environ.get("NEO4J_DATABASE", "graph")  # the local server's
    with Neo4jGraph(uri, database=database, refresh_schema=False) as graph:
        graph.add_graph_documents(graph_documents(), include_source=True)
        print(GraphRetriever.from_graph(graph).search(QUESTION).context)


if __name__ == "__main__":
    main(*sys.argv[1:])
