"""Turns the units that a task retrieved into text for an agent's prompt."""
