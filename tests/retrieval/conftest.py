import pytest

from graph_agents import SAMPLE_GRAPH, GraphRetriever
from graph_agents.retrieval.scorer import PRETRAINED
from tests.support import graphs


@pytest.fixture(scope="session")
def scientists():
    """The sample graph, self-taught as a user would get it."""
    return GraphRetriever.from_graph(SAMPLE_GRAPH)


@pytest.fixture(scope="session")
def firms():
    return GraphRetriever.from_graph(graphs.firms())


@pytest.fixture
def untaught():
    """Builds a retriever without self-teaching, for tests that need many graphs."""
    return lambda graph, **options: GraphRetriever.from_graph(graph, scorer=PRETRAINED, **options)
