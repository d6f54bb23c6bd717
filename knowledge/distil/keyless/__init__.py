"""Lessons that code alone can be sure of."""
