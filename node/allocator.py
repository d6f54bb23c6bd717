"""Gives freed memory back to the system."""

import ctypes

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # Only glibc has it.


def release_free_memory() -> None:
    """glibc keeps what each thread once needed, so a node would grow with every large request that it met."""
    if _trim:
        _trim(0)
