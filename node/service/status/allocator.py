"""Keeps glibc from holding on to freed memory. Other C libraries have neither call."""

import ctypes

_libc = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_libc, "malloc_trim")
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call before threads start. Each would get a heap of its own, whose free top `malloc_trim` skips."""
    if _IS_GLIBC:
        _libc.mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if _IS_GLIBC:
        _libc.malloc_trim(0)
