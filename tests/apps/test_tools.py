"""The agent app, and `graph-agents mcp` as the SDK's client sees it."""

import os
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from typer.testing import CliRunner

from graph_agents import Backbone, InputError, Router
from graph_agents.cli.main import app
from graph_agents.cli.mcp import _router_tool
from tests.support.models import ScriptedModel, tool_call
from tests.support.routing import PRICES, write_log
from tools import agent, mcp_client

ROOT = Path(__file__).parents[2]


def test_the_agent_calls_all_three_tools():
    replies = iter(
        [
            tool_call("search_graph", question="Who discovered the neutron?"),
            tool_call("label_node", node="T23"),
            tool_call("ask_models", query="What is 17 times 3?"),
            "Done.",
        ]
    )
    app = agent.build_agent(ScriptedModel(reply=lambda _: next(replies)), ScriptedModel(reply="51"))
    found, labelled, routed = app.invoke({"messages": "Go."})["messages"][2::2]
    assert found.artifact["answers"][0]["name"] == "James Chadwick"
    assert labelled.text.startswith("Shipping")
    assert (routed.text, routed.artifact["answer_from"]) == ("51", "cheap")


def test_the_agents_script_prints_the_conversation(capsys):
    agent.main(ScriptedModel(reply="Hello to you."), ScriptedModel(), "Hello.")
    assert capsys.readouterr().out.endswith("Hello to you.\n")


async def test_the_client_set_up_works_as_it_is_written(monkeypatch, capfd):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    await mcp_client.main()
    printed = capfd.readouterr().out
    assert "advisor, born in" in printed
    assert "1 answer: Ernest Rutherford" in printed
    assert "Billing (confidence" in printed


@pytest.fixture(scope="module")
def router_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    router = Router([Backbone(name, input_price=price) for name, price in PRICES.items()])
    router.fit(*write_log(folder, 60)[:2]).save(folder / "router")
    return folder / "router"


async def test_a_server_on_neo4j_keeps_to_its_filter_and_explains_failures(neo4j, router_folder):
    neo4j.run(
        """CREATE (p:Person {name: 'Ada Quill', tenant: 'a'}),
        (p)-[:WORKS_AT]->(:Company {name: 'Corvane', tenant: 'a'}),
        (p)-[:WORKS_AT]->(:Company {name: 'Southmark', tenant: 'b'})"""
    )
    server = StdioServerParameters(
        command=str(Path(sys.executable).with_name("graph-agents")),
        args=["mcp", "--graph", neo4j.uri, "--where", "tenant=a", "--router", str(router_folder)],
        env=os.environ | neo4j.env,
    )
    async with Client(server) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["search_graph", "choose_model"]
        assert all(tool.annotations.read_only_hint for tool in tools)

        asked = {"question": "Where does Ada Quill work?", "where": {"tenant": "b"}}
        found = await client.call_tool("search_graph", asked)
        assert [answer["name"] for answer in found.structured_content["answers"]] == ["Corvane"]
        assert found.content[0].text == found.structured_content["context"]
        chosen = await client.call_tool("choose_model", {"query": "hard 7"})
        assert chosen.structured_content["model"] == "large"

        for name, arguments, told in [
            ("search_graph", {}, "Argument question"),
            ("search_graph", {"question": "why " * 9000}, "failed"),
            ("choose_model", {"query": " "}, "query"),
        ]:
            failed = await client.call_tool(name, arguments)
            assert failed.is_error
            assert told in failed.content[0].text
        with pytest.raises(MCPError, match="search_graph"):
            await client.call_tool("label_node", {})


def test_a_served_router_stops_at_its_budget(router_folder):
    model = ScriptedModel(reply="Yes.")
    tool = _router_tool(router_folder, [["large", model]], calls=1)
    assert tool.invoke({"query": "hard 7"}) == "Yes."
    assert "budget" in tool.invoke({"query": "hard 8"})
    assert len(model.prompts) == 1


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ("", "Nothing to serve"),
        ("--graph g.tsv --llm a=b", "needs --router"),
        ("--router r --where a=b", "need --graph"),
        ("--graph g.tsv --label team --where a=b", "cannot keep to --where"),
        ("--graph missing.tsv", "missing.tsv"),
    ],
)
def test_options_that_cannot_work_are_refused(options, told):
    with pytest.raises(InputError, match=told):
        CliRunner().invoke(app, ["mcp", *options.split()], catch_exceptions=False)
