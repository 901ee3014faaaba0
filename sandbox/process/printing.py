"""Standard output and input inside a child, which has no terminal."""

from __future__ import annotations

import builtins
import io
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

LINES_A_SECOND = 20
LINE_LENGTH = 200  # a longer line that is not clipped costs as much as several
LONGEST_UNFINISHED = 10_000  # bytes that may wait for the end of their line
LONGEST_OUTPUT = 100_000  # characters from one REPL entry


def clipped(text: str, limit: int = LONGEST_OUTPUT) -> str:
    """Text that can be sent: no longer than `limit`, and without lone surrogates."""
    if len(text) > limit:
        text = f"{text[:limit]}… ({len(text) - limit:,} more characters)"
    return text.encode(errors="backslashreplace").decode()


class Printer(io.BufferedIOBase):
    """Passes printed lines on, and counts those that come too fast to read.

    It lies beneath an ordinary text stream, so users' code can do all that it could to a pipe.
    """

    name = "<printed>"

    def __init__(
        self, show: Callable[[str], None], burst: int = 100, clip_at: int | None = 2000
    ) -> None:
        """With `clip_at`, lines are shown one at a time and no longer than that, as for a pane."""
        self.silent = False
        self._show, self._burst, self._clip_at = show, burst, clip_at
        self._line = b""
        self._allowance = float(burst)
        self._topped_up = self._owned_up = time.monotonic()
        self._dropped = 0
        self._entry: io.StringIO | None = None

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """User code cannot close it."""

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        data = bytes(memoryview(data))
        if self._entry is not None and threading.current_thread() is threading.main_thread():
            text, room = data.decode(errors="replace"), LONGEST_OUTPUT - self._entry.tell()
            if room > 0:
                self._entry.write(text if len(text) < room else f"{text[:room]}\n… and more\n")
        elif not self.silent:
            too_long = len(self._line) > LONGEST_UNFINISHED and not data.startswith(b"\n")
            lines, ended, self._line = (self._line + b"\n" * too_long + data).rpartition(b"\n")
            if ended:
                self._pass_on(lines.decode(errors="replace"))
        return len(data)

    @contextmanager
    def collecting(self) -> Iterator[io.StringIO]:
        """Keep what a REPL entry prints for whoever typed it."""
        self._flush_streams()
        self._entry = io.StringIO()
        try:
            yield self._entry
        finally:
            self._flush_streams()
            self._entry = None

    def _flush_streams(self) -> None:
        for stream in (sys.stdout, sys.stderr):  # users' code may have put its own on top of us
            with suppress(ValueError):
                if type(stream) in (io.TextIOWrapper, _Stream) and stream.buffer is self:
                    stream.flush()

    def finish(self) -> int:
        """Show what is unfinished, and say how many lines were dropped since the last time."""
        self._flush_streams()
        if self._line and not (self._dropped and self._clip_at):
            self.write(b"\n")
        dropped, self._dropped = self._dropped, 0
        return dropped

    def catch_up(self) -> None:
        """At most once a second, own up to dropped lines and show an unfinished one."""
        if time.monotonic() - self._owned_up >= 1:
            self._owned_up = time.monotonic()
            if dropped := self.finish():
                self._show(f"… {dropped:,} more lines were printed")

    def _pass_on(self, lines: str) -> None:
        now = time.monotonic()
        earned = (now - self._topped_up) * LINES_A_SECOND
        self._allowance, self._topped_up = min(self._allowance + earned, self._burst), now
        for text in lines.split("\n") if self._clip_at else [lines]:
            count = text.count("\n") + 1
            cost = count if self._clip_at else max(count, len(text) / LINE_LENGTH)
            if cost > self._allowance:
                self._dropped += count
            else:
                self._allowance -= cost
                self._show(clipped(text, self._clip_at or len(text)))


class _Stream(io.TextIOWrapper):
    def reconfigure(self, **settings: Any) -> None:
        """What is printed is shown as text, so it stays in the encoding that `Printer` reads."""
        settings |= {"encoding": "utf-8", "errors": "backslashreplace"}
        super().reconfigure(**settings)


def stand_in(output: Printer, errors: Printer) -> None:
    """Put these in place of standard output and error, and have `input` say why it cannot work."""
    sys.stdout, sys.stderr = (
        _Stream(each, "utf-8", "backslashreplace", "\n", write_through=True)
        for each in (output, errors)
    )
    builtins.input = _no_keyboard


def _no_keyboard(_prompt: object = "", /) -> NoReturn:
    raise EOFError("a running world has no keyboard for input(); use a parameter instead")
