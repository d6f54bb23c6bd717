"""Hooks into live agents. They import only the client and their framework, so they install beside any."""
