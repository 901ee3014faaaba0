"""`notes`, for the items of shared containers, which only Python reaches.

An item is known by its *path*: the column, the row, and then the keys that lead to it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from sandbox.compiler.runtime.markers import users_line
from sandbox.compiler.runtime.records import Strings
from sandbox.engine.store.columns import Column

ItemPath = tuple[Any, ...]
SIZE, EACH = object(), object()  # in place of a key: how many items there are, and all of them


class ItemUse(NamedTuple):
    path: ItemPath
    caller: int  # a row
    line: int = 0


class ItemUses(NamedTuple):
    """A phase's."""

    changed: list[ItemUse]
    replaced: list[ItemUse]  # of those, the containers replaced and the items removed
    guarded: list[ItemUse]  # read and then changed
    needed: list[ItemUse]  # a change can land only if this is still there


def along(path: ItemPath) -> Iterator[ItemPath]:
    """The field, each container on the way, and the item itself."""
    return (path[:end] for end in range(2, len(path) + 1))


class Paths:
    def __init__(self) -> None:
        self.exact: set[ItemPath] = set()
        self.above: set[ItemPath] = set()

    def add(self, path: ItemPath) -> None:
        self.exact.add(path)
        self.above.update(along(path[:-1]))

    def cover(self, path: ItemPath) -> bool:
        return any(
            each in self.exact or (each[-1] is not SIZE and (*each[:-1], EACH) in self.exact)
            for each in along(path)
        )

    def meet(self, path: ItemPath) -> bool:
        return self.cover(path) or (path[:-1] if path[-1] is EACH else path) in self.above


class ItemNotes:
    def __init__(self, running: memoryview, strings: Strings) -> None:
        self._running, self._strings = running, strings
        self.uses = ItemUses([], [], [], [])
        self.used = True
        self.end_call()

    def end_call(self) -> None:
        if self.used:
            self.read, self.changed, self.guarded, self.replaced = (Paths() for _ in range(4))
            self.used = False

    def take(self) -> ItemUses | None:
        if not self.uses.changed:
            return None
        uses, self.uses = self.uses, ItemUses([], [], [], [])
        return uses

    def _use(self, path: ItemPath) -> ItemUse:
        return ItemUse(path, self._running[0], self._strings.code(users_line()))

    def note_read(self, path: ItemPath) -> None:
        self.used = True
        self.read.add(path)

    def note_change(self, path: ItemPath, replaces: bool = False) -> None:
        self.used, use = True, ItemUse(path, self._running[0])
        self.uses.changed.append(use)
        self.changed.add(path)
        if replaces:
            self.uses.replaced.append(use)
            self.replaced.add(path)
        if self.read.meet(path) and path not in self.guarded.exact:
            self.uses.guarded.append(self._use(path))
            self.guarded.add(path)

    def note_need(self, path: ItemPath) -> None:
        self.uses.needed.append(self._use(path))

    def kill(self, column: Column, row: int) -> bool:
        """Returns whether the call has both read and changed something in that field."""
        field = column, row
        if not self.read.meet(field):
            return False
        self.uses.changed.append(use := self._use(field))
        self.uses.guarded.append(use)
        return self.changed.meet(field) and any(
            path[:2] == field and self.read.meet(path) for path in self.changed.exact
        )
