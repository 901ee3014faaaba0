"""Noticing that a file was saved, however the editor went about it."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import watchfiles

QUIET_MS = 10  # a save is over once its files have been still for this long
EAGER_STEP_MS, IDLE_STEP_MS = 2, 12  # between the times that it wakes to ask for events
LONGEST_BURST_MS = 300
LOOK_ANYWAY_MS = 500  # covers what sends no events: network drives, a link pointed elsewhere

Saved = dict[Path, bytes]  # files, with what they hold

# It logs every event, so a behaviour's log file in a watched folder would feed itself for ever.
logging.getLogger("watchfiles").setLevel(logging.WARNING)


class _Sighting(NamedTuple):
    """Bytes alone would miss a save that is undone between two looks, yet read by the engine."""

    inode: int
    written: int
    data: bytes


def _look_at(path: Path) -> _Sighting | None:
    with suppress(OSError):
        status, data = path.stat(), path.read_bytes()
        if data.strip():
            return _Sighting(status.st_ino, status.st_mtime_ns, data)
    return None


class Watcher:
    """Calls `changed`, on its own thread, with the files written since it last looked.

    Events only say when to look. Their kind is ignored, since every editor saves differently.
    A file that is missing or empty is taken to be half saved, and keeps its last contents.
    With them comes a future, so that work on them can begin at once: it is soon True if they were
    whole, or else False, and then another call follows.
    """

    def __init__(self, changed: Callable[[Saved, Future[bool]], None]) -> None:
        self.files: frozenset[Path] = frozenset()
        self._changed, self._step = changed, IDLE_STEP_MS
        self._seen: dict[Path, _Sighting | None] = {}
        self._start_over = threading.Event()
        self.thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def watch(self, files: Iterable[Path], *, as_they_are: bool = False) -> None:
        """A file new to the watcher counts as changed, unless taken `as_they_are`."""
        wanted = frozenset(files)
        if as_they_are:
            self._seen |= {path: _look_at(path) for path in wanted}
        if wanted != self.files:
            self.files = wanted
            self._start_over.set()

    def be_eager(self, eager: bool) -> None:
        """It then hears of a save sooner, but wakes too often for a world that is at rest."""
        if (step := EAGER_STEP_MS if eager else IDLE_STEP_MS) != self._step:
            self._step = step
            self._start_over.set()

    def lost_folders(self) -> set[Path]:
        """Those that held a watched file, and are no longer there."""
        folders = {path.parent for path in self.files if self._seen.get(path)}
        return {folder for folder in folders if not os.path.isdir(folder)}

    def _folders(self) -> set[Path]:
        """Each file's folder, its target's if it is a link, or the nearest that still exists."""
        return {
            next(folder for folder in path.parents if folder.is_dir())
            for file in self.files
            for path in (file.absolute(), file.resolve())
        }

    def _run(self) -> None:
        while True:
            self._start_over.clear()
            try:
                self._compare()
                self._follow(self._folders())
            except (OSError, RuntimeError):  # a folder went just now, or the system has no watches
                self._start_over.wait(LOOK_ANYWAY_MS / 1000)

    def _follow(self, folders: set[Path]) -> None:
        if not folders:
            self._start_over.wait()
            return
        for events in watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            step=self._step,
            debounce=LONGEST_BURST_MS,
            rust_timeout=LOOK_ANYWAY_MS,
            yield_on_timeout=True,
            stop_event=self._start_over,
        ):
            self._compare()
            # A folder that was removed and made again has the same name, and no watch.
            if self._folders() != folders or any(Path(path) in folders for _, path in events):
                return

    def _compare(self) -> None:
        changed, deadline = self._unseen(), time.monotonic() + LONGEST_BURST_MS / 1000
        while changed:
            self._seen |= changed
            whole, later = Future[bool](), {}
            try:
                self._changed({path: sighting.data for path, sighting in changed.items()}, whole)
                time.sleep(QUIET_MS / 1000)
                changed = later = self._unseen()
            finally:
                whole.set_result(not later or time.monotonic() > deadline)

    def _unseen(self) -> dict[Path, _Sighting]:
        return {
            path: sighting
            for path in self.files
            if (sighting := _look_at(path)) and sighting != self._seen.get(path)
        }
