"""Coding assistants: their hooks, the MCP server, and the installer that sets up both."""
