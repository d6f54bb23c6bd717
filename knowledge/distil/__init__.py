"""Turns an agent's run into lessons."""

from .builtin import distil, signature_in

__all__ = ["distil", "signature_in"]
