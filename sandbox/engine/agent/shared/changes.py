"""Noting what a first run does to shared containers, and writing its changes down as effects."""

from __future__ import annotations

from typing import Any

from sandbox.engine.agent.shared.tracked import Tracked, TrackedList, tracked, untracked
from sandbox.engine.store.calls.item_notes import SIZE, ItemPath
from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import freeze, thaw
from sandbox.engine.store.field_types import Meanings
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State


class SharedContainers:
    def __init__(self, state: State, meanings: Meanings) -> None:
        self._state, self._meanings, self._worker = state, meanings, state.workers[0]
        self._notes, self._items = self._worker.notes, self._worker.notes.items
        self.handed: dict[ItemPath, Any] = {}  # to this call, by field
        self.made: list[Tracked] = []  # with those inside them
        self._rewritten: dict[ItemPath, Any] = {}

    def get(self, column: Column, row: int) -> Any:
        path = column, row
        if path not in self.handed:
            value = column.type.read(column.seen, row, self._meanings)
            if self._state.semantics == 1:
                return value
            self.handed[path] = tracked(value, path, self)
        return self.reached(self.handed[path], path)

    def is_handed(self, column: Column, row: int, value: Any) -> bool:
        """As after `other.tags |= more`, whose change has been noted."""
        return isinstance(value, Tracked) and self.handed.get((column, row)) is value

    def end_call(self, keep: bool) -> None:
        try:
            for each in self.made if keep else ():
                # Such as `heapq` change a list without calling its methods.
                if isinstance(each, TrackedList) and each.differs():
                    self.rewrite(each)
            for path, value in self._rewritten.items() if keep else ():
                self.send("=", path, value)
        finally:
            for each in self.made:
                each.let_go()
            self.handed.clear()
            self.made.clear()
            self._rewritten.clear()

    # Reads

    def key(self, key: Any) -> Any:
        """One that will stay as it is; `me` is another agent in the next call."""
        hash(key)
        return thaw(freeze(key), self._meanings.agent, self._meanings)

    def reached(self, value: Any, path: ItemPath) -> Any:
        """Going through a container to reach its items is not yet a read."""
        if not isinstance(value, Tracked):
            self.read(path)
        return value

    def read(self, path: ItemPath) -> None:
        items, notes, (column, row) = self._items, self._notes, path[:2]
        if items.changed.exact and items.changed.meet(path):
            notes.read_own_change(items.guarded.meet(path))
        items.note_read(path)
        if notes.marks and isinstance(column.table, Kind) and notes.has_killed(column, row):
            notes.kill_items(column, row)

    # Changes

    def send(self, operator: str, path: ItemPath, value: Any) -> None:
        column, row = path[:2]
        channel = self._state.channels.number("item", column.table, column.name)
        self._worker.note_object(
            channel, row, (operator, path[2:], freeze(value, self._state.strings))
        )

    def change(self, path: ItemPath, replaces: bool = False) -> None:
        """A call whose changes would not land in the order that it made them runs again."""
        if self._state.semantics == 1:
            return
        items = self._items
        unread = items.changed.meet(path) and not items.guarded.meet(path)
        overtaken = replaces and (path in items.changed.above or path in self._rewritten)
        if overtaken or (unread and items.read.meet(path)):
            self._notes.run_again()
        items.note_change(path, replaces)

    def need(self, path: ItemPath) -> None:
        """A field is always there, but an item may be removed or its container replaced."""
        if path[2:]:
            if self._items.replaced.cover(path):
                self._notes.run_again()
            self._items.note_need(path)

    def add(self, path: ItemPath, old: Any, value: Any, negated: bool) -> None:
        """`+=` or `-=` on what is at that path. It is tried now, so a mistake shows at its line."""
        is_list = isinstance(old, list)
        trial = [] if is_list else untracked(old)
        if negated:
            trial -= value
        else:
            trial += value
        self.send("-=" if negated else "+=", path, trial if is_list else value)
        self.need(path)
        self.change((*path, SIZE) if is_list else path)

    def rewrite(self, container: Tracked) -> Any:
        """Reads and changes all of it. What is done to the copy returned lands."""
        path = container._path
        self.read(path)
        if path not in self._rewritten:
            self.change(path, replaces=True)
            self._rewritten[path] = untracked(container)
        return self._rewritten[path]
