"""Answers Claude Code's hooks around tool calls in the MCP server, so that no process starts for them.

Its `http` hooks would need none either. But they name a fixed port, which any user of the machine can take
while the node is stopped, and they show an error at each tool call until it is back. This server is the
assistant's own child, on a pipe, and outlives any node.
"""

import json
import logging
from typing import Any

import anyio.to_thread
from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent

from ..hooks.answering import answer
from ..hosts import claude_code

log = logging.getLogger(__name__)


class HookingServer(MCPServer):
    """The hook's tool is not listed, so it costs the model no tokens, and the model cannot call it."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if name != claude_code.MCP_TOOL:
            return await super().call_tool(name, arguments, context)
        output = await anyio.to_thread.run_sync(_output, arguments)
        return CallToolResult(content=[TextContent(type="text", text=output or "{}")])


def _output(arguments: dict[str, Any]) -> str:
    try:
        event = json.dumps(claude_code.event_from_mcp(arguments)).encode()
        return answer(claude_code.HOST.name, event, has_own_process=False)
    except Exception as error:  # A tool's error would be put in front of the user.
        log.warning("fedke ignored this event. %r", error)
        return ""
