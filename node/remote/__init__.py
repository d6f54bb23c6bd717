"""How a program reaches a node: connections, the inbox on disk and access keys. Standard library only."""
