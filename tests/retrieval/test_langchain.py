import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessageChunk
from langchain_tests.integration_tests import RetrieversIntegrationTests, ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests
from langgraph.checkpoint.memory import InMemorySaver

from graph_agents import SAMPLE_GRAPH, GraphRetriever, InputError, build_answer_graph
from tests.support import graphs
from tests.support.models import ScriptedModel, tool_call

QUESTIONS = [
    "Who discovered radium?",
    "Where was the advisor of James Chadwick born?",
    "Who was born in Paris and won the Nobel Prize in Physics?",
    "Where was Albert Einstein born?",
]


class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = staticmethod(GraphRetriever.from_graph)
    retriever_query_example = "Who won the Nobel Prize in Physics?"

    @property
    def retriever_constructor_params(self):
        return {"graph": SAMPLE_GRAPH}


class ToolUnderTest:
    @property
    def tool_constructor(self):
        return GraphRetriever.from_graph(SAMPLE_GRAPH).as_tool()

    @property
    def tool_invoke_params_example(self):
        return {"question": QUESTIONS[0]}


class TestToolUnit(ToolUnderTest, ToolsUnitTests):
    pass


class TestToolIntegration(ToolUnderTest, ToolsIntegrationTests):
    pass


def texts(documents):
    return [document.page_content for document in documents]


def test_an_agent_gets_text_and_an_artifact(scientists):
    tool = scientists.as_tool()
    assert "advisor, born in" in tool.description
    replies = iter([tool_call("search_graph", question="Who discovered penicillin?"), "Fleming."])
    agent = create_agent(
        ScriptedModel(reply=lambda _: next(replies)), [tool], checkpointer=InMemorySaver()
    )
    state = agent.invoke({"messages": ["?"]}, {"configurable": {"thread_id": "1"}})
    message = state["messages"][2]
    assert message.content.startswith("1 answer: Alexander Fleming")
    assert message.artifact["answers"][0]["paths"][0][0]["relation"] == "discovered"


def test_a_tool_failure_is_an_error_the_model_can_read(scientists):
    call = {
        "type": "tool_call",
        "id": "1",
        "name": "search_graph",
        "args": {"question": "x" * 3000},
    }
    message = scientists.as_tool().invoke(call)
    assert message.status == "error"
    assert "ask a shorter one" in message.content


def test_every_interface_keeps_to_the_tenant_in_the_config(firms):
    question, config = (
        "What did HG acquire?",
        {"configurable": {"graph_where": {"tenant": "north"}}},
    )
    assert "Southmark" in str(firms.invoke(question))
    for outcome in (
        firms.invoke(question, config),
        firms.batch([question], config),
        firms.with_config(config).invoke(question),
        asyncio.run(firms.ainvoke(question, config)),
        asyncio.run(firms.abatch([question], config)),
        firms.as_tool().invoke(question, config),
        build_answer_graph(firms).invoke({"messages": [question]}, config),
    ):
        assert "Corvane" in str(outcome)
        assert "Southmark" not in str(outcome)
    mixed = firms.batch([question] * 2, [config, {}])
    assert [len(documents) for documents in mixed] == [2, 3]


def test_a_call_cannot_widen_the_retrievers_filter(untaught):
    north = untaught(graphs.firms(), where={"tenant": "north"})
    assert 'filter on "tenant"' in north.search("When was Southmark founded?").context
    assert "Southmark" not in str(north.search("When was Southmork founded?", where={}))
    with pytest.raises(InputError, match="already set"):
        north.search("When was Southmark founded?", where={"tenant": "south"})


def test_threads_tasks_and_batches_give_the_serial_results(scientists):
    questions = QUESTIONS * 50
    serial = [texts(scientists.invoke(question)) for question in QUESTIONS] * 50

    async def gathered():
        scientists.invoke(QUESTIONS[0])  # the sync form works inside a running loop
        return await asyncio.gather(*map(scientists.ainvoke, questions))

    with ThreadPoolExecutor(32) as pool:
        assert list(map(texts, pool.map(scientists.invoke, questions))) == serial
    assert list(map(texts, asyncio.run(gathered()))) == serial
    assert list(map(texts, asyncio.run(scientists.abatch(questions)))) == serial


def test_a_batch_reports_each_run_and_can_return_exceptions(scientists):
    class Runs(BaseCallbackHandler):
        def __init__(self):
            self.queries = []

        def on_retriever_start(self, serialized, query, **kwargs):
            self.queries.append(query)

    scientists.batch(QUESTIONS, {"callbacks": [runs := Runs()]})
    assert runs.queries == QUESTIONS
    good, bad = scientists.batch([QUESTIONS[0], "x" * 3000], return_exceptions=True)
    assert len(good) == 2
    assert isinstance(bad, InputError)


def test_the_reader_is_given_the_paths_and_streams_once(scientists):
    model = ScriptedModel(
        reply=lambda prompt: "Fleming did [1]." if "[1] Alexander" in prompt else "?"
    )
    graph = build_answer_graph(scientists, model)
    stream = graph.stream({"messages": ["Who discovered penicillin? {x}"]}, stream_mode="messages")
    chunks = [message for message, _ in stream]
    assert all(isinstance(chunk, AIMessageChunk) for chunk in chunks)
    assert "".join(chunk.text for chunk in chunks) == "Fleming did [1]."


def test_the_reader_is_not_asked_when_there_is_no_evidence(scientists):
    model = ScriptedModel(reply=lambda _: "Ulm")
    state = build_answer_graph(scientists, model).invoke({"messages": [QUESTIONS[3]]})
    assert state["messages"][-1].text.startswith("The graph holds no answer.")
    assert not model.calls


def test_a_follow_up_refers_to_the_last_answer(scientists):
    graph = build_answer_graph(scientists, checkpointer=InMemorySaver())
    answers = [
        graph.invoke({"messages": [question]}, {"configurable": {"thread_id": "1"}})["evidence"][
            "answers"
        ][0]["name"]
        for question in (
            "Who discovered the neutron?",
            "Who was his advisor?",
            "Where was he born?",
        )
    ]
    assert answers == ["James Chadwick", "Ernest Rutherford", "Brightwater"]


def test_proposed_chains_join_the_scorers_own(untaught):
    graph = [
        ("Kestrel", "r1", "Osprey"),
        ("Osprey", "r2", "Heron"),
        ("Kestrel", "owner", "Ann Lee"),
    ]
    model = ScriptedModel(reply=lambda _: "1. r1, r2\n2. DROP everything\n3. ~r2")
    result = untaught(graph, propose_with=model).search("Who is the owner of Kestrel?")
    assert [answer.name for answer in result.answers] == ["Ann Lee", "Heron"]
