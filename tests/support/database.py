"""A test's handle on the Neo4j that the suite started."""

from contextlib import contextmanager

import neo4j

from graph_agents import open_graph
from graph_agents.stores.cypher import quoted


class Database:
    """Any commit outside `run`, `clear` and `writing` fails the test, be it data or an index."""

    def __init__(self, server):
        self.server = server
        self.uri, self.auth = server.uri, server.auth
        self.env = {"NEO4J_USERNAME": self.auth[0], "NEO4J_PASSWORD": self.auth[1]}
        self.driver = neo4j.GraphDatabase.driver(self.uri, auth=self.auth)
        self._stores = []
        self._expected = self._last_commit()

    def _last_commit(self):
        """A bookmark names the database's last committed transaction, whoever made it."""
        with self.driver.session(default_access_mode=neo4j.READ_ACCESS) as session:
            session.execute_read(lambda transaction: transaction.run("RETURN 1").consume())
            return session.last_bookmarks().raw_values

    def check_unchanged(self):
        assert self._last_commit() == self._expected, "The database was written to while reading."

    @contextmanager
    def writing(self):
        self.check_unchanged()
        try:
            yield
        finally:
            self._expected = self._last_commit()

    def run(self, query, **parameters):
        with self.writing():
            records = self.driver.execute_query(query, parameters).records
        return [record.values() for record in records]

    def open(self, **options):
        self._stores.append(open_graph(self.uri, auth=self.auth, **options))
        return self._stores[-1]

    def clear(self):
        with self.writing(), self.driver.session() as session:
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
