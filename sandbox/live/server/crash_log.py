"""What an engine process leaves on disk as it goes, so that another can take its place."""

from __future__ import annotations

import json
import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from sandbox.engine.capture import Capture
from sandbox.files import replacing
from sandbox.process.stacks import is_users

_NUMBERS, _PAGE = 64, 4096  # bytes of the progress file; after the numbers comes a file's name


class Doing(IntEnum):
    WAITING = 0
    TICK = 1
    TRACED_TICK = 2
    REQUEST = 3
    RELOAD = 4
    CATCHING_UP = 5


class _Number:
    """Kept in mapped memory: writing costs a store, and it outlasts even SIGKILL."""

    def __init__(self, slot: int) -> None:
        self._slot = slot

    def __get__(self, crash_log: CrashLog, _: type) -> int:
        return crash_log.numbers[self._slot]

    def __set__(self, crash_log: CrashLog, value: int) -> None:
        crash_log.numbers[self._slot] = value


class CrashLog:
    """Nothing is synced: these files need outlast only a process, not the machine."""

    doing = _Number(0)
    tick = _Number(1)  # plain ticks lead here from the checkpoint
    request = _Number(2)  # the last one begun
    entries = _Number(3)
    traced_line = _Number(4)

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._use(mmap.mmap(-1, _PAGE))  # until there is a file; the world can run without
        with suppress(OSError, ValueError):
            self._map_progress()
        self.mend()

    def _use(self, memory: mmap.mmap) -> None:
        self._map, self.numbers = memory, memoryview(memory)[:_NUMBERS].cast("q")

    def _map_progress(self) -> None:
        with (self.folder / "progress").open("r+b") as file:
            self._use(mmap.mmap(file.fileno(), _PAGE))

    def mend(self) -> bool:
        """Put back what a cleaner has removed. Returns whether there is still a checkpoint."""
        with suppress(OSError):
            if not (self.folder / "progress").exists():
                # Written out: on a full disk, a store into a hole in a file ends the process.
                with replacing(self.folder / "progress", durable=False) as file:
                    file.write(self._map[:])
                self._map_progress()
        return os.path.exists(self.folder / "checkpoint")

    def note(self, name: str, value: Any) -> None:
        """Keep a small value; None forgets it."""
        with suppress(OSError):  # a full disk is reported when the checkpoint meets it
            if value is None:
                (self.folder / name).unlink()
                return
            with replacing(self.folder / name, durable=False) as file:
                file.write(json.dumps(value).encode())

    def noted(self, name: str) -> Any:
        with suppress(OSError):
            return json.loads((self.folder / name).read_bytes())

    def write_checkpoint(self, capture: Capture, beside: dict[str, Any]) -> None:
        # Not a snapshot, whose compression would hold up the beat.
        with replacing(self.folder / "checkpoint", durable=False) as file:
            file.write(json.dumps([capture.meta, list(capture.arrays), beside]).encode() + b"\n")
            for array in capture.arrays.values():
                np.save(file, array, allow_pickle=False)
        (self.folder / "edits").unlink(missing_ok=True)

    def add_edit(self, edit: list[Any]) -> None:
        """One that was made since the checkpoint."""
        with (self.folder / "edits").open("ab") as file:
            file.write(json.dumps(edit).encode() + b"\n")

    def read_edits(self) -> list[Any]:
        with suppress(OSError):
            *whole, _ = (self.folder / "edits").read_bytes().split(b"\n")
            return [json.loads(line) for line in whole]
        return []

    def read_checkpoint(self) -> tuple[Capture, dict[str, Any]] | None:
        with suppress(OSError), (self.folder / "checkpoint").open("rb") as file:
            meta, names, beside = json.loads(file.readline())
            return Capture(meta, {name: np.load(file) for name in names}), beside
        return None

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """Keep the user's current line, for a death that leaves no stack. It is slow."""

        def follow(frame: FrameType, _event: str, _value: object) -> Any:
            if not is_users(frame.f_code.co_filename):
                return None
            name = os.fsencode(frame.f_code.co_filename)[: _PAGE - _NUMBERS - 1] + b"\0"
            self._map[_NUMBERS : _NUMBERS + len(name)] = name
            self.traced_line = frame.f_lineno or 0
            return follow

        self.doing, self.traced_line = Doing.TRACED_TICK, 0
        sys.settrace(follow)
        try:
            yield
        finally:
            sys.settrace(None)

    def traced(self) -> tuple[str, int]:
        return os.fsdecode(self._map[_NUMBERS:].partition(b"\0")[0]), self.traced_line
