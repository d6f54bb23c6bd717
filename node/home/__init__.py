"""A node's folder: its paths, settings and identity, joining a network, backup and repair."""
