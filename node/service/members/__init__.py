"""Who belongs to the network, and who may call this node."""
