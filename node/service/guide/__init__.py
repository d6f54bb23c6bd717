"""Lessons go out to an agent."""
