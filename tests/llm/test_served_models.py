"""The real OpenAI client against a mock server that enforces, ignores, rejects and fails."""

import time
import traceback
from contextlib import ExitStack

import pytest
from langchain_openai import ChatOpenAI

from graph_agents.errors import ModelError
from graph_agents.llm.calls import Caller
from graph_agents.llm.models import TIMEOUT_SECONDS, load_model
from graph_agents.llm.usage import Usage
from tests.support.model_servers import completion, mock_model_server

KEY = "made-up-credential"
CHOICES = ["L1", "L2"]


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def serve(respond, **options):
            url, requests = stack.enter_context(mock_model_server(respond))
            model = ChatOpenAI(model="mock", base_url=url, api_key=KEY, max_retries=0, **options)
            return Caller(model), requests

        yield serve


def test_a_server_that_enforces_the_schema(serve):
    caller, requests = serve(lambda _: completion('{"answer": "L2"}'))
    choice = caller.choose("Which?", CHOICES)
    assert (choice.value, choice.usage) == ("L2", Usage(1, 11, 3, None))
    schema = requests[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == CHOICES


@pytest.mark.parametrize("finish_reason", ["stop", "length"])
def test_a_server_that_ignores_the_schema(serve, finish_reason):
    caller, requests = serve(lambda _: completion("<think>L1?</think>L2, since", finish_reason))
    choice = caller.choose("Which?", CHOICES)
    assert (choice.value, choice.usage, len(requests)) == ("L2", Usage(1, 11, 3, None), 1)


@pytest.mark.parametrize("status", [400, 422])
async def test_a_rejected_schema_is_not_sent_again(serve, status):
    caller, requests = serve(lambda r: (status, {}) if "response_format" in r else completion("L1"))
    assert (await caller.achoose("Which?", CHOICES)).value == "L1"
    assert caller.choose("Which?", CHOICES).value == "L1"
    assert ["response_format" in request for request in requests] == [True, False, False]
    assert caller.meter.usage.calls == 2


def test_one_bad_prompt_does_not_turn_the_schema_off(serve):
    caller, requests = serve(lambda r: (400, {}) if "too long" in str(r) else completion("L1"))
    with pytest.raises(ModelError):
        caller.choose("too long", CHOICES)
    caller.choose("Which?", CHOICES)
    assert "response_format" in requests[-1]


@pytest.mark.parametrize("text", [None, "", "purple monkey", '{"answer": "L9"}'])
def test_nothing_or_nonsense_is_no_choice_and_is_paid_for(serve, text):
    caller, _ = serve(lambda _: completion(text, usage=False))
    assert caller.choose("Which?", CHOICES).value is None
    assert caller.meter.usage.estimated
    assert caller.meter.usage.output_tokens > 0


@pytest.mark.parametrize(
    "response",
    [
        (401, {"error": {"message": f"Incorrect key:\n{KEY}"}}),
        (429, {"error": {"message": "Slow down"}}),
        (500, b"<html>"),
        (200, b""),
        (200, {"choices": []}),
    ],
)
def test_a_failure_is_an_error_of_one_line_with_no_key(serve, response):
    caller, requests = serve(lambda _: response)
    for call in (lambda: caller.choose("Which?", CHOICES), lambda: caller.ask("Why?")):
        with pytest.raises(ModelError, match=r"^The call to mock failed: .*\Z") as caught:
            call()
        assert KEY not in "".join(traceback.format_exception(caught.value))
    assert len(requests) == 2


def test_a_timeout_is_an_error(serve):
    caller, _ = serve(lambda _: time.sleep(1) or completion("late"), timeout=0.1)
    with pytest.raises(ModelError, match="Timeout"):
        caller.ask("Why?")


def test_the_lower_limit_on_a_reply_holds(serve):
    caller, requests = serve(lambda _: completion("a"), max_tokens=50)
    for limit in (10, 99, None):
        caller.ask("Why?", max_tokens=limit)
    assert [request["max_completion_tokens"] for request in requests] == [10, 50, 50]


def test_a_model_from_a_string_has_a_timeout_and_a_cache_per_server(monkeypatch, tmp_path):
    def ask(url, key):
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", key)
        return Caller("openai:mock", cache=tmp_path / "db").ask("Why?")

    monkeypatch.delenv("OPENAI_API_BASE", raising=False)
    with (
        mock_model_server(lambda _: completion("one")) as (one, _),
        mock_model_server(lambda _: completion("other")) as (other, _),
    ):
        assert [ask(one, KEY).text, ask(other, KEY).text] == ["one", "other"]
        assert ask(one, "a new key").cached
    assert load_model("openai:mock").request_timeout == TIMEOUT_SECONDS
    assert KEY.encode() not in (tmp_path / "db").read_bytes()
