"""The labeler among LangChain's and LangGraph's conventions."""

import asyncio
import json
import runpy
import threading

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from graph_agents import InputError
from graph_agents.labeling.result import LabelResult
from graph_agents.labeling.run_graph import build_labeling_graph
from tests.labeling.toy import agent, hard_graph, labeler, right_answer, toy_graph
from tests.support.models import ScriptedModel, tool_call

THREAD = {"configurable": {"thread_id": "1"}}


def test_the_result_is_json():
    result = labeler(hard_graph(), llm=ScriptedModel(reply=right_answer), precision=0.8).run()
    assert LabelResult(**json.loads(json.dumps(vars(result)))) == result


def test_async_gives_the_same_on_any_loop():
    agents = labeler(toy_graph(60))
    assert asyncio.run(agents.arun()) == asyncio.run(agents.arun()) == agents.run()
    assert asyncio.run(agents.alabel_node("n40")) == agents.label_node("n40")


def test_a_cancelled_run_stops_calling():
    called, release = threading.Event(), threading.Event()

    def plan(prompt):
        called.set()
        release.wait(30)
        return "no_op"

    async def cancel(agents):
        task = asyncio.create_task(agents.arun())
        await asyncio.to_thread(called.wait, 30)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        release.set()

    model = agent(plan)
    asyncio.run(cancel(labeler(hard_graph(), llm=model, planner="llm", budget=1000)))
    assert len(model.prompts) == 32


def test_callbacks_nest_and_inner_tokens_stay_out_of_the_stream():
    parents, calls = {}, []

    class Recorder(BaseCallbackHandler):
        def on_chain_start(self, serialized, inputs, *, run_id, parent_run_id, name, **_):
            parents[run_id] = parent_run_id, name

        def on_chat_model_start(self, serialized, messages, *, parent_run_id, metadata, **_):
            calls.append((parent_run_id, metadata["user"]))

    graph = build_labeling_graph(labeler(toy_graph(60), llm=agent("predict"), planner="llm"))
    config = {"callbacks": [Recorder()], "metadata": {"user": "u"}}
    assert not list(
        graph.stream({"nodes": ["n40", "n41"]}, config, stream_mode="messages", subgraphs=True)
    )
    assert [user for _, user in calls] == ["u"] * 4
    run, names = calls[0][0], []
    while run:
        run, name = parents[run]
        names.append(name)
    assert names[-4:] == ["plan", "node_agent", "layer", "node_labelling"]


def test_a_person_labels_the_least_sure_and_may_mistype():
    graph = build_labeling_graph(labeler(hard_graph()), review=2, checkpointer=InMemorySaver())
    state = graph.invoke({}, THREAD)
    first, second = (node["id"] for node in state["__interrupt__"][0].value["nodes"])
    guesses = state["result"]["labels"]
    assert guesses[first]["confidence"] == min(node["confidence"] for node in guesses.values())
    for wrong in ("boat", {"labels": {first: "pear"}}, {"labels": {"nobody": "boat"}}):
        assert "__interrupt__" in graph.invoke(Command(resume=wrong), THREAD)
    labels = graph.invoke(Command(resume={"labels": {first: "Boat "}}), THREAD)["result"]["labels"]
    assert (labels[first]["label"], labels[first]["decided_by"]) == ("boat", "person")
    assert labels[second] == guesses[second]


def test_another_labeler_resumes_from_a_checkpoint_unless_the_graph_changed():
    def app(graph):
        return build_labeling_graph(labeler(graph), checkpointer=saver)

    saver = InMemorySaver()
    app(hard_graph()).invoke({}, THREAD, interrupt_after=["layer"])
    with pytest.raises(InputError, match="changed"):
        app(toy_graph()).invoke(None, THREAD)
    assert app(hard_graph()).invoke(None, THREAD)["result"] == vars(labeler(hard_graph()).run())


def test_one_node_alone_gets_what_the_first_layer_gave_it():
    agents = labeler(toy_graph(), layers=1)
    for key, node in list(agents.run().labels.items())[:10]:
        assert agents.label_node(key)["candidates"] == pytest.approx(node["candidates"], abs=1e-4)


def test_an_agent_calls_the_tool():
    tool = labeler(toy_graph(telling=0.6)).as_tool()
    assert "300 nodes" in tool.description and "apple, boat, cloud" in tool.description
    asks = [{"node": "n200"}, {"node": "n1"}, {"text": "boat1 boat2"}, {"node": "nope"}, {}]
    replies = iter([*(tool_call("label_node", **args) for args in asks), "Done."])
    app = create_agent(ScriptedModel(reply=lambda prompt: next(replies)), [tool])
    guess, known, text, *failed = app.invoke({"messages": "Label."})["messages"][2:-1:2]
    assert guess.text.startswith("cloud (confidence") and guess.artifact["examples"]["global"]
    assert known.text.startswith("boat (a known label") and text.artifact["label"] == "boat"
    assert [message.status for message in failed] == ["error"] * 2 and "'nope'" in failed[0].text


def test_the_ready_graph_labels_its_sample_and_asks_about_the_vague(request, monkeypatch, capsys):
    path = str(request.config.rootpath / "graphs" / "node_labelling.py")
    module = runpy.run_path(path)
    assert list(module["graph"].get_input_jsonschema()["properties"]) == ["nodes"]
    state = module["graph"].invoke({})
    labels = [node["label"] for node in state["result"]["labels"].values()]
    assert labels[:6] == ["Billing"] * 2 + ["Accounts"] * 2 + ["Shipping"] * 2
    assert "T27" in [node["id"] for node in state["__interrupt__"][0].value["nodes"]]
    monkeypatch.setattr("builtins.input", lambda prompt: "billing")
    module["main"]()
    assert "person" in capsys.readouterr().out
