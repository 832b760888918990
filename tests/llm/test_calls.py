import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.language_models import LLM
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from graph_agents.errors import InputError, ModelError
from graph_agents.llm.calls import Caller
from graph_agents.llm.models import load_model
from graph_agents.llm.usage import Budget, Meter, Usage
from tests.support.models import ScriptedModel, tool_call


class InProcessEngine(LLM):
    """Echoes its prompt, and like an in-process vLLM takes one call at a time."""

    busy: bool = False

    @property
    def _llm_type(self):
        return "vllm"

    def _call(self, prompt, stop=None, run_manager=None):
        assert not self.busy
        self.busy = True
        time.sleep(0.01)
        self.busy = False
        return prompt


def one_node_graph(call):
    def node(state, config):
        call(config)

    return StateGraph(MessagesState).add_node(node).add_edge(START, "node")


def test_an_llm_gets_plain_text_and_takes_turns():
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(Caller(InProcessEngine()).ask, "{abcdef}"))
    assert "".join(reply.text for reply in replies) == "{abcdef}"
    assert replies[0].usage.estimated


def test_a_schema_answered_as_a_tool_call():
    caller = Caller(ScriptedModel(reply=lambda _: tool_call("choice", answer="é")))
    assert caller.choose("Which?", ["a", "é"]).value == "é"


def test_a_wrapped_model_and_two_event_loops():
    caller = Caller(ScriptedModel(reply="B").with_retry())
    assert asyncio.run(caller.achoose("Which?", ["A", "B"])).value == "B"
    assert asyncio.run(caller.aask("Which?")).text == "B"


@pytest.mark.parametrize("choices", [[], ["A", "A"], ["A", ""], "AB"])
def test_bad_choices_are_refused(choices):
    with pytest.raises(InputError):
        Caller(ScriptedModel()).choose("Which?", choices)


@pytest.mark.parametrize(("stream", "seen"), [(False, ""), (True, "a reply")])
def test_tokens_reach_the_users_stream_only_when_asked(stream, seen):
    caller = Caller(ScriptedModel(reply="a reply"))

    def call(config):
        caller.choose("Which?", ["A"], config)
        caller.ask("Why?", config, stream=stream)

    chunks = one_node_graph(call).compile().stream({"messages": []}, stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in chunks) == seen


def test_callbacks_see_the_call():
    reply = AIMessage("a", response_metadata={"model_name": "m"})
    handler = UsageMetadataCallbackHandler()
    Caller(ScriptedModel(reply=lambda _: reply)).ask("x y", {"callbacks": [handler]})
    assert handler.usage_metadata["m"]["input_tokens"] == 2


def test_an_interrupt_inside_a_model_reaches_the_graph():
    caller = Caller(RunnableLambda(lambda _: interrupt("Approve?")))
    graph = one_node_graph(lambda config: caller.ask("a", config)).compile(InMemorySaver())
    result = graph.invoke({"messages": []}, {"configurable": {"thread_id": "1"}})
    assert result["__interrupt__"][0].value == "Approve?"


async def test_a_cancelled_call_is_charged_once():
    async def hang(_):
        await asyncio.sleep(60)

    caller = Caller(RunnableLambda(hang), meter=Meter(Budget(calls=2)))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(caller.aask("a"), 0.05)
    assert caller.meter.usage.calls == 1
    assert caller.meter.allows(Usage(calls=1))


def test_a_resumed_run_repeats_no_call_and_stores_no_prompt(tmp_path):
    file = tmp_path / "replies.sqlite"
    model = ScriptedModel(reply="B")
    Caller(model, cache=file).choose("private prompt", ["A", "B"])
    resumed = Caller(model, cache=file, meter=Meter(Budget(calls=0)))
    choice = resumed.choose("private prompt", ["A", "B"])
    assert (choice.value, choice.cached, choice.usage, len(model.prompts)) == (
        "B",
        True,
        Usage(),
        1,
    )
    assert b"private prompt" not in file.read_bytes()


def test_the_cache_is_per_model_and_request_and_skips_empty_replies(tmp_path):
    def cached(model, prompt="a", **options):
        return Caller(model, cache=tmp_path / "db").ask(prompt, **options).cached

    model = ScriptedModel()
    assert [cached(model), cached(model)] == [False, True]
    assert not cached(model, "b")
    assert not cached(model, max_tokens=5)
    assert not cached(ScriptedModel(model="other"))
    assert not cached(model.bind(temperature=1))
    assert not cached(model.bind(temperature=0))
    assert not any(cached(ScriptedModel(reply="")) for _ in range(2))


@pytest.mark.parametrize("spec", [None, "", "local:"])
def test_what_is_no_model_is_refused(spec):
    with pytest.raises(InputError):
        load_model(spec)


def test_an_unknown_provider_is_one_line():
    with pytest.raises(ModelError, match=r"^Cannot set up the model 'mystery': .*\Z"):
        load_model("mystery")


def test_calling_served_models_loads_no_torch():
    code = "import sys, graph_agents.llm.calls; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
