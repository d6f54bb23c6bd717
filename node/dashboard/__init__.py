"""The dashboard: static files that call the node's API. There is no build step and no outside asset."""
