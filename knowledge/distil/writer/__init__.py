"""Lessons that a language model writes. Every reply is checked in code, and every call blocks."""
