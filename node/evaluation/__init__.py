"""Measures whether sharing lessons helps: clients, rounds and held-out tasks, on real nodes."""
