import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Tests never see the user's Neo4j, tracing account or cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("NEO4J_", "LANGSMITH_", "LANGCHAIN_")):
                patch.delenv(name)
        patch.setenv("GRAPH_AGENTS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
