"""Ctrl-C, kept for a moment at which the world can be left whole.

Python raises it between any two steps, even those that undo a tick. Users' code still gets it at
once, since it may never return.
"""

from __future__ import annotations

import _signal  # `signal` turns handlers into enums, which takes longer than a small tick
import sys
import threading
import time
from collections.abc import Callable
from functools import wraps
from signal import SIGINT
from types import FrameType
from typing import Any, ParamSpec, TypeVar

from sandbox.compiler import sources

P = ParamSpec("P")
T = TypeVar("T")

INSIST_AFTER = 1.0  # seconds from one that is kept to another that will not be

_theirs: Any = None  # the program's handler, while ours stands in for it
_waiting_since: float | None = None


def deferring(function: Callable[P, T]) -> Callable[P, T]:
    """Ctrl-C waits until the function returns, or calls `deliver`."""

    @wraps(function)
    def whole(*arguments: P.args, **keywords: P.kwargs) -> T:
        global _theirs
        if _theirs or not _in_main_thread() or not callable(theirs := _signal.getsignal(SIGINT)):
            return function(*arguments, **keywords)
        try:
            _theirs = theirs
            _signal.signal(SIGINT, _on_interrupt)
            return function(*arguments, **keywords)
        finally:
            try:
                if (found := _signal.signal(SIGINT, theirs)) is not _on_interrupt:
                    _signal.signal(SIGINT, found)  # a behaviour has set its own
                deliver()
            finally:
                _theirs = None

    return whole


def deliver() -> None:
    global _waiting_since
    if _waiting_since is not None and _in_main_thread():
        _waiting_since = None
        _theirs(SIGINT, sys._getframe())


def _in_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def _on_interrupt(_number: int, frame: FrameType | None) -> None:
    global _waiting_since
    now = time.monotonic()
    _waiting_since = now if _waiting_since is None else _waiting_since
    while frame is not None and sources.FUNCTIONS not in frame.f_globals:
        frame = frame.f_back
    if frame is not None or now - _waiting_since > INSIST_AFTER:
        deliver()
