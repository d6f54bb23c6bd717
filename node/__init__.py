"""Wires the other packages into a running node, and offers it to programs and people."""
