"""The HTTP API: each of the node's verbs at POST /v1/VERB, on loopback, behind a token."""
