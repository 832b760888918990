"""The vLLM apps, against `transformers serve`: a real server with the same API."""

import pytest
from langchain_core.callbacks import get_usage_metadata_callback

from integrations.vllm import app, three_parts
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


@pytest.fixture
def model(url):
    return app.served_model(SMALL_MODEL, url)


def test_as_the_retrievers_reader(model):
    with get_usage_metadata_callback() as reading:
        assert three_parts.as_reader(model)
    assert reading.usage_metadata


def test_as_the_labelers_planner(model):
    result = three_parts.as_planner(model)
    assert result.labels["moon"]["label"] in ("astronomy", "cooking")
    assert result.usage["calls"] > 0


def test_as_the_routers_backbone(model):
    run = three_parts.as_backbone(model)
    assert (run["status"], run["answer_from"]) == ("ok", "served")
