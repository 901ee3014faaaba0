"""The one way in for a change: it leaves a way to take it back, and between ticks it is an edit.

Whatever changes a world tells the log first.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakSet

T = TypeVar("T")
_Step = Callable[[], object]


class UndoLog:
    """`with undo_log:` is a transaction. They nest, and an exception undoes the one it leaves."""

    def __init__(self, after_undo: _Step) -> None:
        self.outer: UndoLog | None = None  # of the world that this one is nested in
        self.ticking = False
        self.revision = 0  # rises with every edit
        self.copies: dict[object, Any] = {}  # what captures have made of arrays unchanged since
        self.waiting: WeakSet[Any] = WeakSet()  # captures to `finish` before anything changes
        self.hooks = 0  # calls of `setup` or `update` under way, counted on the outermost log
        self.unrepeatable = 0  # changes that running the tick again might not make; likewise
        self._undos: list[_Step] = []
        self._marks: list[int] = []
        self._after_undo = after_undo

    @property
    def outermost(self) -> UndoLog:
        return self.outer.outermost if self.outer else self

    def edited(self, arrays: Any = True) -> None:
        """Before a change: to any array, to none, or to that of one owner."""
        if self.ticking:
            return
        if self.outer:
            self.outer.edited(False)
        self.finish_captures()
        self.revision += 1
        if arrays is True:
            self.copies.clear()
        self.copies.pop(arrays, None)

    def copy_of(self, owner: object, make: Callable[[], T]) -> T:
        """What `make` gives, kept until the owner's array changes."""
        if self.ticking:
            return make()
        if owner not in self.copies:
            self.copies[owner] = make()
        return self.copies[owner]

    def finish_captures(self) -> None:
        while self.waiting:
            try:
                pending = self.waiting.pop()
            except KeyError:  # another thread has just collected the last
                return
            pending.finish()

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
                self.outer.tidy_on_undo(lambda: self._undo_to(done, 0))

    def unwind(self, depth: int) -> None:
        """Undo the transactions beyond that depth, which an interrupt kept from ending."""
        if self.depth > depth:
            self._undo_to(self._undos, self._marks[depth])
            del self._marks[depth:]

    def _undo_to(self, undos: list[_Step], mark: int) -> None:
        while len(undos) > mark:
            undos[-1]()  # each may run twice, should Ctrl-C land just here
            undos.pop()
        self._undone()

    def _undone(self) -> None:
        self.copies.clear()
        self._after_undo()

    def on_undo(self, undo: _Step, arrays: Any = True) -> None:
        """Before a change, with how to take it back. `arrays` is as for `edited`."""
        self.edited(arrays)
        self.tidy_on_undo(undo)

    def tidy_on_undo(self, undo: _Step) -> None:
        """For what goes with a transaction, and is no change to the world."""
        if self._marks:
            self._undos.append(undo)
        elif self.outer is not None:
            self.outer.tidy_on_undo(undo)
            self.outer.tidy_on_undo(self._undone)

    def is_last(self, undo: _Step | None) -> bool:
        """Whether that is the latest step of the innermost transaction."""
        return bool(self._marks) and len(self._undos) > self._marks[-1] and self._undos[-1] is undo

    def set(self, owner: Any, name: str, value: Any) -> None:
        old = getattr(owner, name)
        self.on_undo(lambda: setattr(owner, name, old), arrays=False)
        setattr(owner, name, value)

    def keep(self, owner: Any, name: str, rows: Any) -> None:
        """Remember rows of an array that is about to change, and may be reallocated meanwhile."""
        self.edited(owner if name == "array" else True)
        if self.recording:
            array = getattr(owner, name)
            old = array[rows].copy() if isinstance(rows, slice) else array.take(rows, axis=0)
            self.tidy_on_undo(lambda: getattr(owner, name).__setitem__(rows, old))
