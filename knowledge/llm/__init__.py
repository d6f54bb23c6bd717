"""Asking a language model, and reading its reply."""
