"""Changes that are made at once: to one's own containers, in turn, or from `setup` and `update`."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox.behaviour.lending import Finish, Lent, without_views
from sandbox.compiler.runtime.markers import as_word, compiling, interpreted, unchecked
from sandbox.engine.agent.views.access import Access
from sandbox.engine.agent.views.arrays import ArrayView, CellsView
from sandbox.engine.agent.views.base import Detached, View
from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import AgentSequence
from sandbox.engine.store.field_types import Meanings
from sandbox.engine.store.heap import forms, landing, sequences, streams, tables
from sandbox.engine.store.heap.columns import copies
from sandbox.engine.store.heap.frozen import can_change, written
from sandbox.engine.store.heap.memory import (
    CELLS,
    FIRST_FREE,
    KEY_WIDTH,
    LENGTH,
    OWN,
    STREAMED,
    VALUE,
)
from sandbox.engine.store.heap.storing import (
    CHANGEABLE,
    check_not_twinned,
    fill_stream,
    is_stored_at,
    put_value,
)


class DirectAccess(Access):
    """In Python an ordinary container may stand in for a stored one, until the call ends.

    One does if code has put it in another and may change it still, or if a library has needed it.
    """

    shared = False

    def __init__(self, meanings: Meanings, give: Callable[[Column, int, int], None]) -> None:
        """`give` puts an address in a row of a column."""
        super().__init__(meanings)
        self._give = give
        # By field and then by address: what it held when it was last stored.
        self.standing_in: dict[tuple[Column, int], dict[int, Any]] = {}

    @unchecked
    def field(self, column: Column, row: int) -> Any:
        at = column.data[row]
        if at < FIRST_FREE and column.type.name != "tuple":
            at = self._first_own(column, row)
        return self.item(column.contents, 0, at, row, (), False)

    @interpreted
    def _first_own(self, column: Column, row: int) -> int:
        at = int(copies(self.heap, np.array([column.data[row]]))[0])
        self._give(column, row, at)
        return at

    def run(self, kernel: Any, view: View, *arguments: Any) -> int:
        if compiling():
            check_not_twinned(self.arena, view._shape)
        return self.arena.run(kernel, view._at, *arguments)

    def _hold(self, view: View, value: Any) -> None:
        put_value(self.arena, value, self.strings, view._shape.depth + 1, view._shape.inner(False))
        if not compiling():
            view._shape.inner(False).learn(forms.BY_TAG[self.arena.item[VALUE]])
            if isinstance(value, CHANGEABLE):
                self._take_in(view, value)

    def append(self, view: View, value: Any, first: bool) -> None:
        self._hold(view, value)
        self.run(sequences.insert, view, 0 if first else view._word(LENGTH))

    def extend(self, view: View, items: list[Any]) -> None:
        if compiling() or not _are_many_and_flat(items):
            for item in items:
                self.append(view, item, False)
        else:
            put_value(self.arena, items, self.strings, view._shape.depth, None)
            self.run(sequences.extend, view, self.arena.item[VALUE + OWN])

    def insert(self, view: View, index: int, value: Any) -> None:
        self._hold(view, value)
        self.run(sequences.insert, view, index)

    def replace(self, view: Any, index: int, value: Any) -> None:
        if not is_stored_at(value, self.heap, view._address(index)):  # as after `+=`
            self._hold(view, value)
            self.run(sequences.replace, view, index)

    def remove(self, view: View, start: int, stop: int) -> None:
        self.run(sequences.remove, view, start, stop)

    def reorder(self, view: View, order: list[int]) -> None:
        arena = self.arena
        if len(order) != view._word(LENGTH):
            raise ValueError("list modified during sort")
        if compiling():
            arena.status[STREAMED] = 0
            for index in order:
                arena.stream[arena.extend_stream(1)] = index
        else:
            fill_stream(arena, order)
        self.run(sequences.reorder, view)

    def clear(self, view: View) -> None:
        if view._form.sort == forms.TABLE:
            self.run(tables.clear, view)
        else:
            self.remove(view, 0, view._word(LENGTH))

    def put(self, view: Any, key: Any, value: Any) -> int:
        """Returns its entry."""
        if isinstance(value, CHANGEABLE):
            entry = view._find(key)
            if entry >= 0 and is_stored_at(value, self.heap, entry + view._word(KEY_WIDTH)):
                return entry
        self._hold(view, value)
        return self.run(tables.put, view, view._find(key))

    def default(self, view: View) -> int:
        """The address of the value for the key that was not found."""
        return self.run(landing.put_default, view) + view._word(KEY_WIDTH)

    def set_default(self, view: Any, key: Any, value: Any) -> Any:
        entry = view._find(key)
        return view._value(entry if entry >= 0 else self.put(view, key, value), key, False)

    def drop(self, view: View, key: Any, entry: int, whole: bool) -> None:
        self.run(tables.drop, view, entry)

    def touch(self, view: View) -> None:
        """It counts as changed."""

    @unchecked
    def put_cell(self, cells: View, index: int, number: Any) -> None:
        check_not_twinned(self.arena, cells._shape)
        self.arena.begin()
        self.arena.put(cells._at + CELLS + index, as_word(number) if cells._form.reals else number)

    # Only Python comes below here.

    def put_cells(self, cells: View, indices: np.ndarray, words: np.ndarray) -> None:
        fill_stream(self.arena, np.concatenate((indices, words)))
        self.run(landing.put_cells, cells, len(indices))

    def overwrite(self, view: View, value: Any) -> None:
        put_value(self.arena, value, self.strings, view._shape.depth, None)
        header, source, words = view._at, self.arena.item[VALUE + OWN], self.heap.words
        same = words[header] == words[source]
        if not same or (
            view._form.sort == forms.RAW and words[header + LENGTH] != words[source + LENGTH]
        ):
            raise TypeError(
                "a container in a field cannot change its sort in place; store a new one"
            )
        self.run(streams.overwrite, view, source)

    def _take_in(self, parent: View, value: Any) -> None:
        """The value that has just been made in the heap."""
        if not isinstance(value, AgentSequence):
            tag, header = self.arena.item[VALUE : VALUE + 2]
            shape = parent._shape.inner(False)
            view = self._view(forms.BY_TAG[tag], shape, 0, header, parent._owner, ())
            self._stand_in(view, without_views(value, self._real))
            self.arena.item[VALUE], self.arena.item[VALUE + OWN] = tag, header

    def _real(self, view: Any) -> Any:
        """Another's, or a part of an array, is copied."""
        whole = view if isinstance(view, View) else view._whole()
        return (
            whole._lend([]) if whole is not None and whole._access is self else copy.deepcopy(view)
        )

    def _stand_in(self, view: View, real: Any) -> None:
        view._detach(real)
        field = self.standing_in.setdefault((view._shape.column, view._owner), {})
        field[view._at] = self.frozen(real)

    def lend(self, view: View, finishes: list[Finish]) -> Any:
        real = view._thawed()
        for key, address in view._children() if self.views else ():
            if (child := self.views.get(address)) is not None:
                real[key] = child._lend(finishes)
        self._stand_in(view, real)
        return real

    def before_copying(self, view: View) -> None:
        self._store_again((view._shape.column, view._owner))

    def store_again(self) -> None:
        for field in list(self.standing_in):
            self._store_again(field)

    def _store_again(self, field: tuple[Column, int]) -> None:
        if (held := self.standing_in.pop(field, None)) is None:
            return
        try:
            for at, before in list(held.items()):
                now, code = self.frozen(self.views[at]._copy), self.strings.code
                if written(now, code) != written(before, code):
                    self.overwrite(self.views[at], self.views[at]._copy)
                    held[at] = now
                if not any(map(can_change, now[1:])) and self._is_forgotten(at):
                    del held[at], self.views[at]
        finally:
            if held:
                self.standing_in[field] = held

    def _is_forgotten(self, at: int) -> bool:
        """By the code that had it."""
        alone = sys.getrefcount([object()][0]) + 1
        return sys.getrefcount(self.views[at]) <= alone >= sys.getrefcount(self.views[at]._copy)

    def forget_outdated(self) -> None:
        """Those that stand in for a container which other code has changed since."""
        for held in self.standing_in.values():
            for at, before in list(held.items()):
                if repr(self.frozen(self._copy_of(self.views[at]))) != repr(before):
                    del held[at], self.views[at]

    def end(self, keep: bool) -> None:
        if not self.views:
            return
        try:
            if keep:
                self.store_again()
        finally:
            self.standing_in.clear()
            super().end(keep)


def _are_many_and_flat(items: list[Any]) -> bool:
    classes = set(map(type, items)) if len(items) > 16 else {list}
    return not any(issubclass(cls, (*CHANGEABLE, Lent)) for cls in classes)


class EditAccess(DirectAccess):
    """For code that runs between phases. Agents see its changes after `store_again`."""

    def __init__(self, meanings: Meanings) -> None:
        super().__init__(meanings, lambda column, row, at: column.put(slice(row, row + 1), at))

    def field(self, column: Column, row: int) -> Any:
        """A shorter way to an array, since a loop in `update` may read one of each agent."""
        at, words = column.data[row], self.heap.words
        form = forms.BY_TAG[words[at]]
        if form.sort != forms.RAW or at < FIRST_FREE or form not in column.contents.forms:
            return super().field(column, row)
        cells: Any = self.views.get(header := words[at + OWN])
        if cells is None:
            cells = self.views[header] = CellsView(self, form, column.contents, 0, header, row, ())
        return cells._copy if type(cells) is Detached else ArrayView(cells, cells._numbering())

    def run(self, kernel: Any, view: View, *arguments: Any) -> int:
        self.heap.begin_changes()
        return self.arena.run(kernel, view._at, *arguments)

    def store_again(self) -> None:
        try:
            super().store_again()
        finally:
            self.heap.commit()

    def end(self, keep: bool) -> None:
        try:
            super().end(keep)
        finally:
            self.heap.commit()
