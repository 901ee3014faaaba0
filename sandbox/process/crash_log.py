"""What a child leaves on disk as it goes, to explain its death and let another take its place."""

from __future__ import annotations

import json
import linecache
import mmap
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from sandbox.engine import Capture
from sandbox.errors import Problem, how_to_allow_longer
from sandbox.files import replacing
from sandbox.process.stacks import dumped, is_users, users_lines

_NUMBERS, _PAGE = 64, 4096  # bytes of the progress file; after the numbers comes a file's name


class Doing(IntEnum):
    WAITING = 0
    TICK = 1
    TRACED_TICK = 2
    REQUEST = 3
    RELOAD = 4
    CATCHING_UP = 5
    LEFT_SIDE = 6  # of a split stage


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
    line = _Number(4)  # where users' code was last seen, or 0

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

    def open_dumps(self) -> list[int]:
        """Descriptors for the stacks of a crash, and of a process that is stuck."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
        return [os.open(self.folder / name, flags, 0o600) for name in ("crash", "stuck")]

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

    def seen_in(self, frame: FrameType | None) -> None:
        if frame:
            name = os.fsencode(frame.f_code.co_filename)[: _PAGE - _NUMBERS - 1] + b"\0"
            self._map[_NUMBERS : _NUMBERS + len(name)] = name
        self.line = frame and frame.f_lineno or 0

    def last_seen(self) -> tuple[str, int] | None:
        file = os.fsdecode(self._map[_NUMBERS:].partition(b"\0")[0])
        return (file, self.line) if self.line else None

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """Keep the user's current line, for a death that leaves no stack. It is slow."""

        def follow(frame: FrameType, _event: str, _value: object) -> Any:
            if not is_users(frame.f_code.co_filename):
                return None
            self.seen_in(frame)
            return follow

        self.doing = Doing.TRACED_TICK
        sys.settrace(follow)
        try:
            yield
        finally:
            sys.settrace(None)
            self.seen_in(None)


class Death:
    """Read it before anything is written to the crash log again."""

    def __init__(self, crash_log: CrashLog, status: int) -> None:
        self.status, self.doing, self.tick = status, Doing(crash_log.doing), crash_log.tick
        self._stuck = dumped(crash_log.folder, "stuck")
        self.dump = dump = self._stuck or dumped(crash_log.folder, "crash")
        self.lines, self._last_seen = users_lines(dump), crash_log.last_seen()
        crash_log.seen_in(None)
        if not self.lines and self._last_seen and self.doing == Doing.TRACED_TICK:
            self.lines = [self._last_seen]
        importing = crash_log.noted("importing") or {}
        # With no stack at all, an import under way is the best suspect there is.
        in_module = f"line {self.lines[-1][1]} in <module>" in dump if self.lines else not dump
        self.at_import = bool(importing) and in_module and not self.in_an_entry
        self.untried: dict[str, str] = (
            importing if self.at_import else crash_log.noted("adopted") or {}
        )
        self.entry: str = crash_log.noted("entry") or ""
        self.settings = crash_log.noted("settings")

    @property
    def in_an_entry(self) -> bool:
        return any(file.startswith("<repl") for file, _ in self.lines)

    def problem(self, timeout: float, texts: dict[str, str]) -> Problem:
        killer = {each.value: each.name for each in signal.Signals}.get(-self.status, -self.status)
        if self._stuck or killer == "SIGALRM":
            what = f"stuck in a call that cannot be interrupted (the timeout is {timeout:g} s)"
            what += f". {how_to_allow_longer(timeout)}"
        elif self.status < 0:
            what = f"the engine process crashed ({signal.strsignal(-self.status)}, {killer})"
        else:
            how = "os._exit ended the engine process" if self.lines else "the engine process ended"
            what = f"{how}, with exit status {self.status}"
        if not self.lines and self._last_seen:
            return Problem(f"{what}; this is where it was last seen", *self._last_seen)
        if not self.lines:
            return Problem(what, tick=self.tick, traceback=self.dump)  # ours to answer for
        file, line = self.lines[0]
        text = self.entry if file.startswith("<repl") else (texts | self.untried).get(file)
        lines = linecache.getlines(file) if text is None else text.split("\n")
        source = "".join(lines[line - 1 : line]).rstrip()
        return Problem(what, file, line, tick=self.tick, source=source)
