"""Dropping what code prints while it is run only to be looked at."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any


@contextmanager
def silenced() -> Iterator[None]:
    """What other threads print still arrives."""
    out: Any = _Muted(sys.stdout)
    errors: Any = _Muted(sys.stderr)
    try:
        with redirect_stdout(out), redirect_stderr(errors):
            yield
    finally:
        out.thread = errors.thread = None  # code may have kept one, as a log's handler does


class _Muted:
    def __init__(self, stream: Any) -> None:
        self._stream, self.thread = stream, threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self.thread else self._stream.write(text)

    def writelines(self, lines: Any) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
