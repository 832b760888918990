import socket
import tracemalloc

import chromadb
import numpy as np
import pytest
from chromadb.config import Settings

from graph_agents.errors import InputError, StoreError
from graph_agents.vectors import chroma as chroma_module
from graph_agents.vectors import index as index_module
from graph_agents.vectors.index import ExactIndex, build_index


def unit(count, seed=0):
    vectors = np.random.default_rng(seed).standard_normal((count, 8), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.fixture(params=["exact", "embedded", "server"])
def chroma(request):
    if request.param == "server":
        return request.getfixturevalue("chroma_url")
    return request.param == "embedded"


def test_search_agrees_with_sorting_past_every_batch_limit(chroma):
    vectors, queries = unit(9_000), unit(600, seed=1)
    with build_index(vectors[:8_500], chroma=chroma) as index:
        index.add(vectors[8_500:])
        assert len(index) == 9_000
        rows, scores = index.search(queries, 70)
    cosines = queries @ vectors.T
    np.testing.assert_allclose(scores, np.take_along_axis(cosines, rows, 1), atol=1e-5)
    right = np.isclose(scores, -np.sort(-cosines)[:, :70], atol=1e-5)
    assert right.mean() >= (0.97 if chroma else 1)


def test_few_vectors_and_few_queries(chroma):
    with build_index(unit(0), chroma=chroma) as index:
        assert index.search(unit(2), 5).rows.shape == (2, 0)
        index.add(unit(3))
        assert index.search(unit(0), 2).rows.shape == (0, 2)
        found = index.search(unit(3)[1], 5).rows
        assert found.shape == (1, 3)
        assert found[0, 0] == 1


def test_two_indexes_do_not_see_each_other(chroma):
    with build_index(unit(3), chroma=chroma) as one, build_index(-unit(3), chroma=chroma) as other:
        assert one.search(unit(1), 1).scores == pytest.approx(1, abs=1e-5)
        assert other.search(unit(1), 3).scores[0, -1] == pytest.approx(-1, abs=1e-5)


def test_bad_vectors_are_refused(chroma):
    with build_index(unit(3), chroma=chroma) as index:
        with pytest.raises(InputError, match="NaN"):
            index.add(np.full((1, 8), np.nan))
        assert len(index) == 3


def test_exact_search_needs_far_less_memory_than_all_the_scores():
    index, queries = ExactIndex(unit(50_000)), unit(2_000)
    tracemalloc.start()
    index.search(queries, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 2_000 * 4 / 3


def test_chroma_is_chosen_only_for_many_vectors_and_many_queries(monkeypatch):
    monkeypatch.setattr(index_module, "CHROMA_FROM", 10)
    assert isinstance(build_index(unit(9), queries=99), ExactIndex)
    assert isinstance(build_index(unit(99), queries=9), ExactIndex)
    with build_index(unit(10), queries=10) as index:
        assert isinstance(index, chroma_module.ChromaIndex)


def test_a_lent_client_is_left_as_it_was(chroma_url):
    client = chromadb.HttpClient(chroma_url, settings=Settings(anonymized_telemetry=False))
    client.create_collection("theirs", embedding_function=None)
    with build_index(unit(3), chroma=client):
        assert client.count_collections() == 2
    build_index(unit(3), chroma=client)  # dropped, and never closed
    assert [collection.name for collection in client.list_collections()] == ["theirs"]


def test_a_server_that_is_down_or_frozen_is_an_error(monkeypatch):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(StoreError, match="Chroma failed"):
            build_index(unit(3), chroma=url)
        server.listen()
        monkeypatch.setattr(chroma_module, "TIMEOUT_SECONDS", 0.3)
        with pytest.raises(StoreError, match="did not answer"):
            build_index(unit(3), chroma=url)
