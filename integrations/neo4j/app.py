"""From an empty Neo4j to a first answer. It writes the sample graph to the database.

Usage: python -m integrations.neo4j.app URI
"""

import sys
from contextlib import closing

from graph_agents import SAMPLE_GRAPH, GraphRetriever, load_graph, open_graph

QUESTION = "Where was the advisor of the person who discovered the neutron born?"


def main(uri):
    nodes, edges = load_graph(SAMPLE_GRAPH, uri)
    print(f"Loaded {nodes} nodes and {edges} edges.")
    with closing(open_graph(uri)) as graph:
        print(GraphRetriever.from_graph(graph).search(QUESTION).context)


if __name__ == "__main__":
    main(*sys.argv[1:])
