"""Start the server that `mcp.json` describes, and call its tools with the MCP SDK's client.

Usage, from the repository's root: python tools/mcp_client.py
"""

import asyncio
import json
import os
from pathlib import Path

from mcp import Client, StdioServerParameters

SETTINGS = json.loads(Path(__file__).with_name("mcp.json").read_text())["mcpServers"]
CALLS = {
    "search_graph": {"question": "Who was the advisor of James Chadwick?"},
    "label_node": {"text": "I was billed twice this month"},
}


async def main():
    # The SDK hands a server almost none of its own environment, and NEO4J_PASSWORD may be there.
    server = StdioServerParameters(**SETTINGS["graph-agents"], env=dict(os.environ))
    async with Client(server) as client:
        for tool in (await client.list_tools()).tools:
            result = await client.call_tool(tool.name, CALLS[tool.name])
            print(f"{tool.name}: {tool.description}\n{result.content[0].text}\n")


if __name__ == "__main__":
    asyncio.run(main())
