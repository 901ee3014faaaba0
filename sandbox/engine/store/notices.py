"""What a world has to tell its user, until somebody takes it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from sandbox.engine.store.undo import UndoLog


class Notice(NamedTuple):
    tick: int
    level: str  # "reload", "notice" or "error"
    text: str


class Notices(deque[Notice]):
    def __init__(self, undo_log: UndoLog, tick: Callable[[], int]) -> None:
        super().__init__(maxlen=200)
        self._undo_log, self._tick = undo_log, tick

    def add(self, text: str, level: str = "notice") -> None:
        self.append(Notice(self._tick(), level, text))

    def say(self, text: str, level: str = "notice") -> None:
        """Add it once, and withdraw it if what prompted it is undone."""
        notice = Notice(self._tick(), level, text)
        if notice not in self:
            self.append(notice)
            self._undo_log.tidy_on_undo(lambda: self.remove(notice) if notice in self else None)
