"""Ctrl-C during a headless run or replay."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sandbox.process.child import Child

INTERRUPTED = 130


@contextmanager
def stopping_tidily(guard: Child) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the run finish its files; a second does not wait."""
    signals = (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        guard.ask_to_stop()
        for number in signals:
            signal.signal(number, signal.default_int_handler)

    earlier = {number: signal.signal(number, stop) for number in signals}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
