"""The Model Context Protocol server, and the configuration with which assistants start it."""
