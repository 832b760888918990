"""Graphs behind one protocol: in memory or in Neo4j."""
