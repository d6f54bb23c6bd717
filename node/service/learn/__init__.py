"""Runs come in, and lessons come out."""
