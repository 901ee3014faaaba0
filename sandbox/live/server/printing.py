"""Standard output and input inside the engine process, which has no terminal."""

from __future__ import annotations

import io
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

LINES_A_SECOND = 20
BURST = 100  # lines
LONGEST_LINE = 2000
LONGEST_OUTPUT = 100_000  # characters from one REPL entry


def clipped(text: str, limit: int = LONGEST_OUTPUT) -> str:
    """Text that can be sent: no longer than `limit`, and without lone surrogates."""
    if len(text) > limit:
        text = f"{text[:limit]}… ({len(text) - limit:,} more characters)"
    return text.encode(errors="backslashreplace").decode()


class Printer(io.TextIOBase):
    """Passes printed lines on, and counts those that come too fast to read."""

    encoding = "utf-8"

    def __init__(self, show: Callable[[str], None]) -> None:
        self.silent = False
        self._show = show
        self._line = ""
        self._allowance = float(BURST)
        self._topped_up = self._owned_up = time.monotonic()
        self._dropped = 0
        self._entry: io.StringIO | None = None

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """User code cannot close it."""

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if self._entry is not None and threading.current_thread() is threading.main_thread():
            room = LONGEST_OUTPUT - self._entry.tell()
            if room > 0:
                self._entry.write(text if len(text) < room else f"{text[:room]}\n… and more\n")
        elif not self.silent:
            *lines, rest = (self._line + text).split("\n")
            self._line = rest[: LONGEST_LINE + 1]
            for line in lines:
                self._pass_on(line)
        return len(text)

    @contextmanager
    def collecting(self) -> Iterator[io.StringIO]:
        """Keep what a REPL entry prints for whoever typed it."""
        self._entry = io.StringIO()
        try:
            yield self._entry
        finally:
            self._entry = None

    def catch_up(self) -> None:
        """At most once a second, own up to dropped lines and show an unfinished one."""
        if time.monotonic() - self._owned_up < 1:
            return
        self._owned_up = time.monotonic()
        dropped, self._dropped = self._dropped, 0
        if dropped:
            self._show(f"… {dropped:,} more lines were printed")
        elif self._line:
            self.write("\n")

    def _pass_on(self, line: str) -> None:
        now = time.monotonic()
        self._allowance = min(BURST, self._allowance + (now - self._topped_up) * LINES_A_SECOND)
        self._topped_up = now
        if self._allowance >= 1:
            self._allowance -= 1
            self._show(clipped(line, LONGEST_LINE))
        else:
            self._dropped += 1


class NoKeyboard(io.TextIOBase):
    def read(self, *_: object) -> NoReturn:
        raise EOFError("a running world has no keyboard for input(); use a parameter instead")

    readline = read
