"""The vLLM apps, against `transformers serve`: a real server with the same API."""

import pytest

from integrations.vllm import app
from tests.support.model_servers import SMALL_MODEL, real_model_server


@pytest.fixture(scope="module")
def url():
    with real_model_server() as url:
        yield url


async def test_concurrent_choices_and_a_plain_call(url, capsys):
    await app.main(SMALL_MODEL, url)
    *choices, answer, usage = capsys.readouterr().out.splitlines()
    assert [line.partition(": ")[2] for line in choices] == app.TEXTS
    assert {line.partition(": ")[0] for line in choices} <= {*app.TOPICS, "unclear"}
    assert "Paris" in answer
    assert usage.startswith("5 calls")
    assert "about" not in usage
