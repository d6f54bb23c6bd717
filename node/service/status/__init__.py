"""Looking after the node itself."""
