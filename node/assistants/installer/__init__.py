"""Writes fedke into an assistant's settings, and takes it out again."""
