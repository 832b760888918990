import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelFallbackMiddleware
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.language_models import FakeListLLM
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from langchain_tests.unit_tests import ChatModelUnitTests
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from graph_agents.errors import BudgetExceededError, ModelError
from graph_agents.llm.usage import Budget
from graph_agents.routing.backbone import Backbone
from graph_agents.routing.chat import RoutedChatModel
from graph_agents.routing.middleware import RoutingMiddleware
from graph_agents.routing.node import route_by
from tests.support import routing as world
from tests.support.models import ScriptedModel, tool_call
from tests.support.routing import new_router


class TestStandardSuite(ChatModelUnitTests):
    @property
    def chat_model_class(self):
        return RoutedChatModel

    @property
    def chat_model_params(self):
        return {"router": new_router()}


class Verdict(BaseModel):
    """A verdict."""

    guilty: bool


def author(message):
    return message.response_metadata["routing"]["model"]


def uses_a_tool(then=lambda prompt: "done"):
    return ScriptedModel(reply=lambda p: then(p) if "stamped" in p else tool_call("stamp"))


def agent_with(*middleware, on_stamp=lambda: None):
    @tool
    def stamp() -> str:
        """Stamp the form."""
        on_stamp()
        return "stamped"

    return create_agent(ScriptedModel(reply="unrouted"), [stamp], middleware=middleware)


async def test_all_four_forms_make_one_call_and_follow_the_config(trained):
    router, cheap = trained(), {"configurable": {"cost_weight": 3}}
    chat = router.as_chat_model()
    streamed = [chunk async for chunk in chat.astream("hard 501", cheap)]
    assert len(streamed) > 3
    assert author(chat.invoke("hard 501")) == author(list(chat.stream("hard 501"))[-1]) == "large"
    assert author(await chat.ainvoke("hard 501", cheap)) == author(streamed[-1]) != "large"
    assert router.meter.usage.calls == 4


def test_a_reply_takes_feedback(trained):
    router = trained()
    router.feedback(router.as_chat_model().invoke("easy 501"), 1)
    assert len(router.history) == 241


def test_structured_output_goes_to_a_backbone_with_tools():
    judge = ScriptedModel(reply=lambda prompt: tool_call("Verdict", guilty=True))
    pool = [Backbone("plain", FakeListLLM(responses=["text"])), Backbone("judge", judge)]
    chat = new_router(pool, default="plain").as_chat_model()
    assert chat.invoke("Well?").text == "text"
    assert chat.with_structured_output(Verdict).invoke("Well?") == Verdict(guilty=True)
    assert list(chat.with_structured_output(Verdict).stream("Well?"))[-1] == Verdict(guilty=True)


def test_usage_missing_from_a_stream_is_estimated_and_flagged():
    router = new_router(world.backbones(large=ScriptedModel(reply="a b c", reports_usage=False)))
    first, *rest = router.as_chat_model().stream("Hi")
    whole = sum(rest, first)
    assert whole.usage_metadata["output_tokens"] >= 3
    assert whole.response_metadata["routing"]["estimated"]
    assert whole.response_metadata["routing"]["cost"] == router.meter.usage.dollars > 0


def test_callbacks_count_a_call_once():
    reply = AIMessage("two words", response_metadata={"model_name": "real"})
    chat = new_router([Backbone("a", ScriptedModel(reply=lambda prompt: reply))]).as_chat_model()
    counter = UsageMetadataCallbackHandler()
    create_agent(chat).invoke({"messages": "Hi"}, {"callbacks": [counter]})
    assert counter.usage_metadata["real"]["output_tokens"] == 2


def test_a_stream_moves_on_only_before_its_first_chunk():
    class Cut(ScriptedModel):
        def _stream(self, *_, **__):
            yield ChatGenerationChunk(message=AIMessageChunk("half"))
            raise ConnectionError

    chat = new_router(world.backbones(large=ScriptedModel(reply=world.fails))).as_chat_model()
    assert author(list(chat.stream("easy 1"))[-1]) == "small"
    with pytest.raises(ModelError):
        list(new_router(world.backbones(large=Cut())).as_chat_model().stream("easy 1"))


def test_another_models_reasoning_is_removed_and_a_models_own_is_kept():
    blocks = [{"type": "reasoning", "reasoning": "signed"}, {"type": "text", "text": "Hello"}]
    pool = world.backbones(large=ScriptedModel(reply=lambda prompt: AIMessage(blocks)))
    talk = ["Hi", new_router(pool).as_chat_model().invoke("Hi"), "And?"]
    for backbone, content in (pool[0], "Hello"), (pool[2], blocks):
        new_router(pool, default=backbone.name).as_chat_model().invoke(talk)
        assert backbone.model.calls[-1]["messages"][1].content == content


def test_one_model_sees_a_tool_loop_through(trained):
    router = trained(world.backbones(tiny=uses_a_tool(), small=uses_a_tool(), large=uses_a_tool()))

    def change_the_decision():
        router.cost_weight = 3

    agent = agent_with(RoutingMiddleware(router), on_stamp=change_the_decision)
    _, call, _, answer = agent.invoke({"messages": "hard 501"})["messages"]
    assert author(call) == author(answer) == "large" != router.decide("hard 501")["model"]


async def test_a_failure_in_a_tool_loop_runs_no_tool_twice():
    stamps = []
    router = new_router(world.backbones(large=uses_a_tool(world.fails), small=uses_a_tool()))
    agent = agent_with(RoutingMiddleware(router), on_stamp=lambda: stamps.append(1))
    answer = (await agent.ainvoke({"messages": "Go"}))["messages"][-1]
    assert (author(answer), answer.text, stamps) == ("small", "done", [1])


def test_a_tool_loop_shares_one_query_budget():
    endless = ScriptedModel(reply=lambda prompt: tool_call("stamp"))
    router = new_router([Backbone("a", endless)], query_budget=Budget(calls=3))
    with pytest.raises(BudgetExceededError):
        agent_with(RoutingMiddleware(router)).invoke({"messages": "Never stop"})
    assert len(endless.prompts) == 3


@pytest.mark.parametrize("order", [1, -1])
async def test_fallback_middleware_works_on_either_side(order):
    down = ScriptedModel(reply=world.fails)
    routing = RoutingMiddleware(new_router([Backbone("down", down)]))
    agent = agent_with(*[routing, ModelFallbackMiddleware(ScriptedModel(reply="spare"))][::order])
    assert agent.invoke({"messages": "Go"})["messages"][-1].text == "spare"
    assert (await agent.ainvoke({"messages": "Go"}))["messages"][-1].text == "spare"
    assert len(down.prompts) == 2


def test_an_agent_streams_each_token_once_and_checkpoints():
    router = new_router([Backbone("a", ScriptedModel(reply="one two"))])
    agent = create_agent(
        ScriptedModel(), middleware=[RoutingMiddleware(router)], checkpointer=InMemorySaver()
    )
    stream = agent.stream(
        {"messages": "Go"}, {"configurable": {"thread_id": "1"}}, stream_mode="messages"
    )
    assert [chunk.text for chunk, _ in stream if chunk.text] == ["one ", "two"]


async def test_the_node_decides_and_its_edge_follows(trained):
    class State(MessagesState):
        route: dict

    router, builder = trained(), StateGraph(State)
    builder.add_node("router", router.as_node()).add_edge(START, "router")
    builder.add_conditional_edges("router", route_by("model"))
    for name in world.PRICES:
        builder.add_node(name, lambda state, name=name: {"messages": [AIMessage(name)]})
    state = await builder.compile().ainvoke({"messages": "hard 501"})
    assert state["messages"][-1].text == state["route"]["model"] == "large"
    assert router.meter.usage.calls == 0
    assert (
        router.as_node(query_key="q", output_key="to").invoke({"q": "Hi"})["to"]["role"]
        == "executor"
    )


async def test_the_tool_gives_short_text_a_trace_and_failures_a_model_can_read():
    call = {"type": "tool_call", "id": "1", "name": "ask_models", "args": {"query": "Hi"}}
    wordy = new_router([Backbone("a", ScriptedModel(reply="word " * 5000 + "end"))]).as_tool()
    message = await wordy.ainvoke(call)
    assert len(message.text) < 4100 < len(message.artifact["answer"])
    assert message.text.endswith("end")
    failed = new_router([Backbone("a", ScriptedModel(reply=world.fails))]).as_tool().invoke(call)
    assert failed.status == "error"
    assert "no answer in time" in failed.text
