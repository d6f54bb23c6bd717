"""The node's process: starting it, detaching it, and running one for a while."""
