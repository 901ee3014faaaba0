"""Another's containers, in a first run: read as the phase found them, and changed at update."""

from __future__ import annotations

import copy
import operator
from collections import deque
from typing import Any

import numpy as np

from sandbox.behaviour.lending import Finish
from sandbox.compiler.runtime.markers import (
    as_word,
    compiling,
    declare,
    declared,
    interpreted_because,
    refuse,
    unchecked,
    users_line,
)
from sandbox.engine.agent.views.access import Access
from sandbox.engine.agent.views.base import View, works_item_by_item
from sandbox.engine.store.calls.notes import CHANGED, KILLS, READ
from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import plain
from sandbox.engine.store.field_types import Meanings
from sandbox.engine.store.heap import changes
from sandbox.engine.store.heap.changes import (
    ADD,
    APPEND,
    DELETE,
    EXTEND,
    INSERT,
    ITSELF,
    MINUS,
    NOTHING,
    ONLY_RESIZES,
    PLUS,
    REMOVE,
    REPLACES,
    RESIZES,
    SET,
)
from sandbox.engine.store.heap.forms import FLAT, SORT
from sandbox.engine.store.heap.memory import KEY_WIDTH, PATH_END, SETTING
from sandbox.engine.store.heap.shapes import Shape
from sandbox.engine.store.heap.storing import is_stored_at, put_path, put_value
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.space.vec import Vec


class SharedAccess(Access):
    shared = True

    def __init__(self, state: State, meanings: Meanings) -> None:
        super().__init__(meanings)
        self.worker, self.notes = state.workers[0], state.workers[0].notes
        self.channels = state.channels
        self.reads: list[Any] = []  # in Python they need only be listed, until a change
        self.has_changed = self.in_use = False

    def field(self, column: Column, row: int, noting: bool = True) -> Any:
        self.heap.share()
        if not compiling():
            self.in_use = True
        return self.item(column.contents, 1, column.seen[row], row, (), noting)

    # Reads

    @unchecked
    def _call(self) -> int:
        return self.notes.status[0] << 31 | self.worker.running[0] + 1

    def note(self, shape: Shape, owner: int, path: Any, part: int) -> None:
        column = shape.column
        declare(column, READ)
        killable = declared(KILLS) and isinstance(column.table, Kind)
        if not compiling() and not self.has_changed:
            self.reads.append((column, owner, path, part))
        elif killable or declared(column, CHANGED):
            self._note(column, owner, path, part)
            if killable and self.notes.has_killed(column, owner):
                self.kill(column, owner)

    @unchecked
    def _note(self, column: Column, owner: int, path: Any, part: int) -> None:
        put_path(self.arena, path, self.strings)
        found = self.arena.run(changes.note_read, self._call(), column.key + owner, len(path), part)
        if found:
            self.notes.read_own_change(found & changes.HAD_READ != 0)

    def note_cells(self, cells: View, indices: Any) -> None:
        keys = np.ravel(indices) + cells._form.axes
        if self.has_changed:
            for key in keys.tolist():
                cells._note_item(key)
        else:
            self.reads.append((cells._shape.column, cells._owner, cells._path, keys))

    def begin_changing(self) -> None:
        if not compiling() and not self.has_changed:
            self.has_changed = self.in_use = True
            for column, owner, path, part in self.reads:
                for key in part.tolist() if isinstance(part, np.ndarray) else ():
                    self._note(column, owner, (*path, key), ITSELF)
                if isinstance(part, int):
                    self._note(column, owner, path, part)
            self.reads.clear()

    # Changes

    @unchecked
    def _send(
        self, shape: Shape, owner: int, path: Any, value: Any, about: Any, index: int = 0
    ) -> int:
        """`about` is its verb, flags and two depths. Returns the address of its value."""
        (verb, flags, noted, needed), column, arena = about, shape.column, self.arena
        declare(column, CHANGED)
        put_value(arena, value, self.strings, len(path) + (verb in (APPEND, INSERT)), None)
        self.begin_changing()
        put_path(arena, path, self.strings)
        root = column.key + owner
        found = arena.run(changes.note_change, self._call(), root, len(path), noted, needed, flags)
        words, change = self.heap.words, found >> 1
        words[change + changes.VERB], words[change + changes.INDEX] = verb, index
        words[change + changes.LINE] = self.strings.code(users_line())
        at = self.worker.note(self.channels.number("change", column.table, column.name), owner)
        self.worker.words[at] = change
        if found & 1:
            self.notes.run_again()
        return change + changes.FIRST_KEY + arena.status[PATH_END]

    def _rewrite(self, view: View, verb: int, value: Any, index: int = 0) -> None:
        """A change to all of it, which has just been read."""
        about = verb, REPLACES, len(view._path), 0
        self._send(view._shape, view._owner, view._path, value, about, index)

    def set_field(self, column: Column, row: int, value: Any) -> None:
        self.heap.share()
        if not is_stored_at(value, self.heap, column.seen[row], row):  # as after `|=`
            self._send(column.contents, row, (), value, (SET, REPLACES, 0, 0))

    def append(self, view: View, value: Any, first: bool) -> None:
        about = APPEND, ONLY_RESIZES, len(view._path), len(view._path)
        self._send(view._shape, view._owner, view._path, value, about, 0 if first else -1)

    def extend(self, view: View, items: list[Any]) -> None:
        about = EXTEND, ONLY_RESIZES, len(view._path), len(view._path)
        self._send(view._shape, view._owner, view._path, items, about)

    def insert(self, view: View, index: int, value: Any) -> None:
        self._rewrite(view, INSERT, value, index)

    @unchecked
    def _flags_for(self, view: View, at: int) -> int:
        """Those of a store over the item at that address."""
        tag = self.heap.words[view._base + at]
        return REPLACES * (self.arena.fact(tag, SORT) != FLAT)

    def replace(self, view: Any, index: int, value: Any) -> None:
        at, path = view._address(index), view._beneath(index)
        if not is_stored_at(value, self.heap, at, view._owner):
            about = SET, self._flags_for(view, at), len(path), len(path)
            self._send(view._shape, view._owner, path, value, about)

    def remove(self, view: View, start: int, stop: int) -> None:
        self.touch(view)
        for index in range(stop - 1, start - 1, -1):
            self._rewrite(view, REMOVE, None, index)

    def reorder(self, view: Any, order: list[int]) -> None:
        items = [view._item(view._address(index), index, False) for index in order]
        self._rewrite(view, SET, deque(items, view.maxlen) if isinstance(view, deque) else items)

    def clear(self, view: View) -> None:
        self._rewrite(view, REMOVE, None, -1)

    def put(self, view: Any, key: Any, value: Any) -> None:
        entry, path = view._find(key), view._beneath(key)
        at = entry + view._word(KEY_WIDTH)
        if entry < 0 or not is_stored_at(value, self.heap, at, view._owner):
            flags = RESIZES if entry < 0 else self._flags_for(view, at)
            self._send(
                view._shape, view._owner, path, value, (SET, flags, len(path), len(path) - 1)
            )

    def default(self, view: View) -> int:
        """Only a change to it makes the key."""
        return view._word(SETTING)

    def set_default(self, view: Any, key: Any, value: Any) -> Any:
        entry, shape, path = view._find(key), view._shape, view._beneath(key)
        about = SET if entry < 0 else NOTHING, 0, len(path) - 1, 0
        at = self._send(shape, view._owner, path, value, about)
        if entry < 0:
            return self.item(shape.inner(False), 0, at, view._owner, path, False)
        return view._value(entry, key, False)

    def drop(self, view: View, key: Any, entry: int, whole: bool) -> None:
        path = view._beneath(key)
        about = DELETE, REPLACES if whole else REPLACES | RESIZES, len(path) - whole, 0
        self._send(view._shape, view._owner, path, None, about)

    def touch(self, view: View) -> None:
        self._rewrite(view, NOTHING, None)

    def add_to_field(self, column: Column, row: int, value: Any, negated: bool) -> None:
        self.add(column.contents, row, (), 0, self.field(column, row, False), value, negated)

    def add(
        self, shape: Shape, owner: int, path: Any, needed: int, old: Any, value: Any, negated: bool
    ) -> None:
        """`+=` or `-=` on the item at that path. A key that is not yet there is not needed."""
        if not compiling() and isinstance(value, (np.generic, int)):
            value = plain(value)
        if isinstance(old, (list, deque)) and works_item_by_item(value):
            total = list(old) - value if negated else list(old) + value  # which is no list
            about = SET, REPLACES | RESIZES * (needed < len(path)), len(path), needed
            self._send(shape, owner, path, total, about)
        elif isinstance(old, (list, deque)) and not negated:
            old.extend(value)
        elif isinstance(old, np.ndarray):
            old._add((), value, negated)  # type: ignore[attr-defined]
        elif _adds_by_leaf(old, value):
            about = ADD, RESIZES * (needed < len(path)), len(path), needed
            self._send(shape, owner, path, -value if negated else +value, about)
        else:
            if isinstance(old, (str, set, dict)) or type(old) is tuple:
                refuse("+= on a shared string, tuple, set or dict does not compile; use a list")
            self._add_in_python(shape, owner, path, needed, old, value, negated)

    @interpreted_because("the sum needs a wider type")
    def _add_in_python(
        self, shape: Shape, owner: int, path: Any, needed: int, old: Any, value: Any, negated: bool
    ) -> None:
        trial = self._copy_of(old) if isinstance(old, View) else copy.copy(old)
        (operator.isub if negated else operator.iadd)(trial, value)  # a mistake shows at its line
        about = MINUS if negated else PLUS, RESIZES * (needed < len(path)), len(path), needed
        self._send(shape, owner, path, value, about)

    @unchecked
    def put_cell(self, cells: View, index: int, number: Any) -> None:
        self._put_word(cells, index, as_word(number) if cells._form.reals else +number)

    def _put_word(self, cells: View, index: int, word: int) -> None:
        path = cells._beneath(index)
        self._send(cells._shape, cells._owner, path, word, (SET, 0, len(path), len(path)))

    def add_to_cell(self, cells: View, index: int, amount: Any, negated: bool) -> None:
        path = cells._beneath(index)
        about = ADD, 0, len(path), len(path)
        self._send(cells._shape, cells._owner, path, -amount if negated else amount, about)

    def kill(self, column: Column, row: int) -> None:
        """It changes the field, if the call has read anything in it."""
        self.begin_changing()
        found = self.arena.run(changes.note_kill, self._call(), column.key + row)
        if found:
            self._send(column.contents, row, (), None, (NOTHING, changes.GUARDED, 0, 0))
            if found > 1:
                self.notes.run_again()

    # Only Python comes below here.

    def put_cells(self, cells: View, indices: np.ndarray, words: np.ndarray) -> None:
        for index, word in zip(indices.tolist(), words.tolist(), strict=True):
            self._put_word(cells, index, word)

    def overwrite(self, view: View, value: Any) -> None:
        self._rewrite(view, SET, value)

    def lend(self, view: View, finishes: list[Finish]) -> Any:
        real = view._thawed()
        before = repr(self.frozen(real))

        def finish() -> None:
            if repr(self.frozen(real)) != before:
                self.overwrite(view, real)

        finishes.append(finish)
        return real

    def before_copying(self, view: View) -> None:
        view._read_all()

    def end(self, keep: bool) -> None:
        self.reads.clear()
        self.has_changed = self.in_use = False
        if self.views:
            super().end(keep)


def _adds_by_leaf(old: Any, value: Any) -> bool:
    if isinstance(old, Vec):
        return isinstance(value, Vec) and len(value) == len(old)
    return isinstance(old, (int, float)) and isinstance(value, (int, float))
