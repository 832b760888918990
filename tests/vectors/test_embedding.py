import os
import subprocess
import sys

import numpy as np
import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from graph_agents.errors import InputError, ModelError
from graph_agents.llm.models import load_model
from graph_agents.vectors.embedding import Embedder


class Recording(DeterministicFakeEmbedding):
    size: int = 8
    scale: float = 1.0
    seen: list = []  # noqa: RUF012 (pydantic copies it)

    def embed_documents(self, texts):
        self.seen += texts
        return [[self.scale * x for x in vector] for vector in super().embed_documents(texts)]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPH_AGENTS_CACHE", str(tmp_path))
    return tmp_path


def test_rows_are_unit_vectors_in_the_order_given():
    embedder = Embedder(Recording())
    texts = ["a long text", "b", "a long text", ""]
    vectors = embedder.embed(texts)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-6)
    np.testing.assert_allclose(vectors, [embedder.embed_query(text) for text in texts], rtol=1e-6)
    assert embedder.embed([]).shape == (0, 8)


def test_no_text_is_embedded_twice_or_stored(cache):
    Embedder(Recording()).embed(["private fact", "b"])
    later = Recording()
    Embedder(later).embed(["private fact", "c", "c"])
    assert later.seen[1:] == ["c"]  # after the sentence that identifies the model
    assert b"private fact" not in (cache / "embeddings" / "vectors.sqlite").read_bytes()


def test_two_models_of_one_class_are_told_apart():
    one, other = Embedder(Recording()), Embedder(Recording(scale=-1))
    np.testing.assert_allclose(one.embed(["a"]), -other.embed(["a"]))
    Embedder(Recording()).check(one.signature, "The scorer")
    with pytest.raises(InputError, match="The scorer was made with another embedding model"):
        other.check(one.signature, "The scorer")


def test_a_model_that_returns_nan_is_an_error():
    with pytest.raises(ModelError, match="finite"):
        Embedder(Recording(scale=float("nan"))).embed(["a"])


SHARES_THE_CACHE = """
import numpy as np, sys
from langchain_core.embeddings import DeterministicFakeEmbedding
from graph_agents.vectors.embedding import Embedder
embedder = Embedder(DeterministicFakeEmbedding(size=8))
print(flush=True), sys.stdin.read()  # wait for the other process
for n in range(30):
    texts = [f"{n} {m}" for m in range(20)]
    assert np.allclose(embedder.embed(texts), [embedder.embed_query(text) for text in texts])
"""


def test_two_processes_share_one_new_cache():
    command = [sys.executable, "-c", SHARES_THE_CACHE]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        one.stdout.readline(), other.stdout.readline()
        one.stdin.close(), other.stdin.close()
    assert (one.returncode, other.returncode) == (0, 0)


def test_the_default_model_puts_like_meanings_together():
    dog, puppy, tax = Embedder().embed(["a dog", "a puppy", "income tax"])
    assert dog @ puppy > dog @ tax + 0.3


WATCHES_THE_NETWORK = """
import os, sys
def refuse(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        print(event, arguments, file=sys.stderr, flush=True)
        os._exit(1)
sys.addaudithook(refuse)
from graph_agents.llm.models import load_model
from graph_agents.vectors.embedding import Embedder
Embedder().embed_query("a")
load_model("local:HuggingFaceTB/SmolLM2-135M-Instruct").invoke("a", max_tokens=1)
"""


def test_downloaded_models_load_in_silence_and_with_no_network():
    Embedder().embed_query("a")
    load_model("local:HuggingFaceTB/SmolLM2-135M-Instruct")
    plain = {k: v for k, v in os.environ.items() if "OFFLINE" not in k and "PROGRESS" not in k}
    command = [sys.executable, "-c", WATCHES_THE_NETWORK]
    run = subprocess.run(command, env=plain, capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
