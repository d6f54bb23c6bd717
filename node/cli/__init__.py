"""The `fedke` command. Its modules load quickly, and import the node's own code only where they run it."""
