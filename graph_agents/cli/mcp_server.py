"""LangChain tools as an MCP server on standard input and output."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from langchain_core.messages import ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from graph_agents.errors import GraphAgentsError


async def serve(tools: Sequence[BaseTool]) -> None:
    """Serve until the client closes the input. A tool's artifact is its structured content."""
    by_name = {tool.name: tool for tool in tools}

    async def list_tools(*_: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in tools])

    async def call_tool(_: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        if call.name not in by_name:
            raise MCPError(types.INVALID_PARAMS, f"The tools are: {', '.join(by_name)}.")
        message = await _run(by_name[call.name], call.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=str(message.text))],
            structured_content=message.artifact,
            is_error=message.status == "error",
        )

    server: Server[Any] = Server(
        "graph-agents",
        version=version("graph-agents"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _described(tool: BaseTool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=convert_to_openai_function(tool)["parameters"],
        annotations=types.ToolAnnotations(read_only_hint=True),
    )


async def _run(tool: BaseTool, arguments: dict[str, Any]) -> ToolMessage:
    """A failure is a result, so that the model can read it and try again."""
    try:
        return await tool.ainvoke(
            ToolCall(name=tool.name, args=arguments, id="1", type="tool_call")
        )
    except ValidationError as error:
        text = " ".join(f"Argument {fault['loc'][0]}: {fault['msg']}." for fault in error.errors())
    except GraphAgentsError as error:
        text = str(error)
    return ToolMessage(text, tool_call_id="1", status="error")
