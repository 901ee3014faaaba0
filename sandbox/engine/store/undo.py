"""Whole or not at all: every change inside a transaction leaves a way to take it back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_Step = Callable[[], object]


class UndoLog:
    """`with undo_log:` is a transaction. They nest, and an exception undoes the one it leaves."""

    def __init__(self, after_undo: _Step) -> None:
        self.outer: UndoLog | None = None  # of the world that this one is nested in
        self._undos: list[_Step] = []
        self._marks: list[int] = []
        self._after_undo = after_undo

    @property
    def depth(self) -> int:
        return len(self._marks)

    @property
    def recording(self) -> bool:
        return bool(self._marks) or (self.outer is not None and self.outer.recording)

    def __enter__(self) -> None:
        self._marks.append(len(self._undos))

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        mark = self._marks[-1]
        if failure:
            self._undo_to(self._undos, mark)
        self._marks.pop()
        if not self._marks:
            done, self._undos = self._undos, []
            if done and self.outer is not None:
                self.outer.on_undo(lambda: self._undo_to(done, 0))

    def unwind(self, depth: int) -> None:
        """Undo the transactions beyond that depth, which an interrupt kept from ending."""
        if self.depth > depth:
            self._undo_to(self._undos, self._marks[depth])
            del self._marks[depth:]

    def _undo_to(self, undos: list[_Step], mark: int) -> None:
        while len(undos) > mark:
            undos[-1]()  # each may run twice, should Ctrl-C land just here
            undos.pop()
        self._after_undo()

    def on_undo(self, undo: _Step) -> None:
        if self._marks:
            self._undos.append(undo)
        elif self.outer is not None:
            self.outer.on_undo(undo)
            self.outer.on_undo(self._after_undo)

    def set(self, owner: Any, name: str, value: Any) -> None:
        old = getattr(owner, name)
        self.on_undo(lambda: setattr(owner, name, old))
        setattr(owner, name, value)

    def keep(self, owner: Any, name: str, rows: Any) -> None:
        """Remember rows of an array that is about to change, and may be reallocated meanwhile."""
        if self.recording:
            array = getattr(owner, name)
            old = array[rows].copy() if isinstance(rows, slice) else array.take(rows, axis=0)
            self.on_undo(lambda: getattr(owner, name).__setitem__(rows, old))
