"""Turns an agent's run into lessons."""

from .builtin import distil, drafts_of, signature_in

__all__ = ["distil", "drafts_of", "signature_in"]
