"""Turns an agent's run into lessons."""

from .builtin import distil

__all__ = ["distil"]
