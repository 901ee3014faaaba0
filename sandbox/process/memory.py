"""Keeping a long-lived process from holding memory that it has freed, as glibc's `malloc` would."""

from __future__ import annotations

import ctypes
import gc
import sys

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Before any thread starts. Or each that compiles leaves 3 to 7 MB free in a heap of its own,
    which no trimming gives back, and there may be eight heaps for each core."""
    _call_if_there("mallopt", _M_ARENA_MAX, 1)


def collect_and_trim() -> None:
    """A full collection, after which the free pages go back to the system."""
    gc.collect()
    _call_if_there("malloc_trim", ctypes.c_size_t(0))


def _call_if_there(name: str, *arguments: object) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
