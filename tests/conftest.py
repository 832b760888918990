import os
import shutil
from contextlib import closing

import pytest

from integrations.neo4j.server import LocalNeo4j
from tests.support.data import need
from tests.support.database import Database


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Tests never see the user's Neo4j, tracing account or cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("NEO4J_", "LANGSMITH_", "LANGCHAIN_")):
                patch.delenv(name)
        patch.setenv("GRAPH_AGENTS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    need(shutil.which("java") and shutil.which("mvn"), "a real Neo4j needs Java and Maven")
    with LocalNeo4j(tmp_path_factory.mktemp("neo4j")) as server:
        yield server


@pytest.fixture
def neo4j(neo4j_server, monkeypatch):
    """An empty database: `.uri`, `.auth`, `.env`, `.driver`, `.run(cypher)` and `.open()`.

    The test fails if the package writes to it, except in `load_graph` and `write_back`.
    """
    from graph_agents import NodeLabeler
    from graph_agents.stores import neo4j_loading

    with closing(Database(neo4j_server)) as database:
        database.clear()
        for owner, writer in (neo4j_loading, "_write"), (NodeLabeler, "write_back"):
            monkeypatch.setattr(owner, writer, database.writing()(getattr(owner, writer)))
        yield database
        database.check_unchanged()
