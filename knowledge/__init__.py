"""Turns runs into lessons, and lessons into one ranked, searchable pool."""
