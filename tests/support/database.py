"""A test's handle on the Neo4j that the suite started."""

import neo4j

from graph_agents import open_graph
from graph_agents.stores.cypher import quoted


class Database:
    def __init__(self, server):
        self.server = server
        self.uri, self.auth = server.uri, server.auth
        self.env = {"NEO4J_USERNAME": self.auth[0], "NEO4J_PASSWORD": self.auth[1]}
        self.driver = neo4j.GraphDatabase.driver(self.uri, auth=self.auth)
        self._stores = []

    def run(self, query, **parameters):
        return [record.values() for record in self.driver.execute_query(query, parameters).records]

    def open(self, **options):
        self._stores.append(open_graph(self.uri, auth=self.auth, **options))
        return self._stores[-1]

    def clear(self):
        with self.driver.session() as session:
            session.run("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS").consume()
            session.run("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS").consume()
        for (name,) in self.run("SHOW CONSTRAINTS YIELD name"):
            self.run(f"DROP CONSTRAINT {quoted(name)}")
        for (name,) in self.run("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
            self.run(f"DROP INDEX {quoted(name)}")

    def close(self):
        for store in self._stores:
            store.close()
        self.driver.close()
