"""Standard output for the REPL alone, which a world must outlive."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress

from rich.console import Console
from rich.text import Text


class Output:
    """Once standard output fails, lines go to standard error; once that does, nowhere."""

    def __init__(self) -> None:
        self._streams = [sys.stdout, sys.stderr]
        self._lock = threading.Lock()

    def show(self, lines: list[Text]) -> None:
        with self._lock:
            while self._streams:
                try:
                    self._write(lines)
                    return
                except (OSError, ValueError) as error:
                    self._drop_the_stream()
                    notice = f"the output cannot be written, and the world carries on: {error}"
                    lines = [Text(notice, "yellow"), *lines]

    def _write(self, lines: list[Text]) -> None:
        stream = self._streams[0]
        console = Console(file=stream, soft_wrap=True)
        with console.capture() as captured:  # rich itself would exit on a broken pipe
            for line in lines:
                console.print(line)
        stream.write(
            captured.get().encode(console.encoding, "backslashreplace").decode(console.encoding)
        )
        stream.flush()

    def _drop_the_stream(self) -> None:
        stream = self._streams.pop(0)
        with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())  # or Python fails to flush it on leaving
