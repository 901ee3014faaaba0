"""Dropping what code prints or writes to files, while it runs in a copy or for a second time."""

from __future__ import annotations

import builtins
import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any

_open = io.open
_threads: list[int] = []  # that are silenced
_lock = threading.Lock()


@contextmanager
def silenced() -> Iterator[None]:
    """Other threads are left alone."""
    out: Any = _Muted(sys.stdout)
    errors: Any = _Muted(sys.stderr)
    with _lock:
        _threads.append(threading.get_ident())
        builtins.open = io.open = OPEN  # for the libraries that it calls
    try:
        with redirect_stdout(out), redirect_stderr(errors):
            yield
    finally:
        out.thread = errors.thread = None  # code may have kept one, as a log's handler does
        with _lock:
            _threads.remove(threading.get_ident())
            if not _threads:
                builtins.open = io.open = _open


class _Open:
    """`open`, as behaviours have it. Or a fork would empty the log that its world keeps."""

    __name__ = "open"

    def __call__(self, file: Any, mode: str = "r", *others: Any, **keywords: Any) -> Any:
        writes = isinstance(mode, str) and "r" not in mode and not isinstance(file, int)
        if writes and threading.get_ident() in _threads and _is_for_a_behaviour(sys._getframe(1)):
            file, mode = os.devnull, mode.replace("x", "w")
        return _open(file, mode, *others, **keywords)


OPEN = _Open()


def _is_for_a_behaviour(frame: FrameType | None) -> bool:
    while frame and "__source__" not in frame.f_globals:
        if str(frame.f_globals.get("__name__")).startswith("sandbox."):
            return False
        frame = frame.f_back
    return frame is not None


class _Muted:
    def __init__(self, stream: Any) -> None:
        self._stream, self.thread = stream, threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self.thread else self._stream.write(text)

    def writelines(self, lines: Any) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
