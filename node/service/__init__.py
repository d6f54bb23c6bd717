"""The node's verbs. Each one's signature and docstring are its HTTP API, and it runs in a thread."""
