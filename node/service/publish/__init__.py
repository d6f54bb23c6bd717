"""Lessons are checked and signed."""
