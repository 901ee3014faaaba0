"""What is handed to `setup`, `update`, the REPL and programs, which may change it in place.

A behaviour's own code has a view of a container. Other code has a copy, which is looked at again.
A layer is borrowed itself, and compared with a copy.
"""

from __future__ import annotations

import copy
import marshal
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import ref

import numpy as np

from sandbox.engine.agent.views.direct import EditAccess
from sandbox.engine.store.columns import Column, Table, bits
from sandbox.engine.store.containers import freeze
from sandbox.engine.store.field_types import ARRAY, Meanings
from sandbox.engine.store.heap.columns import of_arrays
from sandbox.engine.store.heap.storing import is_plain_array
from sandbox.engine.store.state import State

# An agent's id; a link's kind and ends; or None for `world.vars`.
Owner = int | tuple[str, int, int] | None


@dataclass
class _Copy:
    value: Any
    frozen: Any  # the value when it was last looked at
    stored: int  # the address that the field held then; if it holds another now, this is void
    census: tuple[int, ...]  # differs once anybody has died, or a container has changed


class Borrowed:
    def __init__(self, state: State) -> None:
        self._state, self.viewing = state, False
        self.access: EditAccess | None = None  # once a view has been wanted
        self._copies: dict[Owner, dict[str, _Copy]] = {}
        # By kind and name: the copy, its text when it was borrowed, and how to set it.
        self.parameters: dict[tuple[str, str], tuple[Any, str, Callable[[Any], None]]] = {}

    def field(self, column: Column, row: int, owner: Owner, meanings: Meanings) -> Any:
        if self.viewing:
            self.access = self.access or EditAccess(meanings)
            return self.access.field(column, row)
        copies, census = self._copies.setdefault(owner, {}), self._census()
        read = partial(column.type.read, column.data, row, meanings)
        held = copies.get(column.name)
        if held and held.stored == column.data[row] and held.census != census:
            self._collect(owner)
            held.census = census if self._spelt(read()) == held.frozen else held.census
        if not (held and held.stored == column.data[row] and held.census == census):
            value = read()
            held = _Copy(value, self._spelt(value), column.data[row], census)
            copies[column.name] = held
            self._state.undo_log.tidy_on_undo(partial(copies.pop, column.name, None))
        return held.value

    def _spelt(self, value: Any) -> Any:
        """Tells 1 from 1.0, and takes a nan to be itself."""
        if is_plain_array(value):
            return value.dtype, value.shape, value.tobytes()
        return marshal.dumps(freeze(value, self._state.strings), 2)

    def _census(self) -> tuple[int, ...]:
        return self._state.next_id, self._state.roster.total, self._state.heap.commits

    def forget_outdated(self) -> None:
        """After agents' code has run."""
        if self.access:
            self.access.forget_outdated()

    def collect(self, *owners: Owner) -> None:
        """Store what has been changed, of these owners or of all. It all stays borrowed."""
        if self.access:
            self.access.store_again()
        if self._copies:
            self._collect(*(each for each in owners or self._copies if each in self._copies))
        for key, (value, text, store) in () if owners else list(self.parameters.items()):
            if repr(value) != text and self.parameters.pop(key, None) is not None:
                store(value)
                self.parameters[key] = value, repr(value), store

    def parameter(self, key: tuple[str, str], value: Any, store: Callable[[Any], None]) -> Any:
        if key not in self.parameters or self.parameters[key][1] != repr(value):
            self.parameters[key] = copy.deepcopy(value), repr(value), store
            self._state.undo_log.tidy_on_undo(partial(self.parameters.pop, key, None))
        return self.parameters[key][0]

    def _locate(self, owner: Owner) -> tuple[Table, int] | None:
        if not isinstance(owner, tuple):
            return (self._state.vars, 0) if owner is None else self._state.locate(owner)
        table = self._state.links.tables.get(owner[0])
        return (table, row) if table and (row := table.find(*owner[1:])) >= 0 else None

    def _collect(self, *owners: Owner) -> None:
        arrays: dict[Column, list[tuple[int, _Copy, Any]]] = {}  # far quicker to store together
        for column, row, held, frozen in self._changed(owners):
            if column.type is ARRAY and is_plain_array(held.value):
                arrays.setdefault(column, []).append((row, held, frozen))
            else:
                column = column.table.write(slice(row, row + 1), column.name, held.value)
                self._note_stored(held, frozen, column.data[row])
        for column, changes in arrays.items():
            roots = of_arrays(self._state.heap, [held.value for _, held, _ in changes])
            column.put(np.array([row for row, _, _ in changes]), roots)
            for (_, held, frozen), root in zip(changes, roots.tolist(), strict=True):
                self._note_stored(held, frozen, root)

    def _changed(self, owners: Iterable[Owner]) -> Iterator[tuple[Column, int, _Copy, Any]]:
        for owner in owners:
            if (found := self._locate(owner)) is None:
                continue
            table, row = found
            for name, held in list(self._copies[owner].items()):
                column = table.columns.get(name)
                if column and column.data[row] == held.stored:
                    stored, held.stored = held.stored, 0  # void, if it holds what no field can
                    frozen, held.stored = self._spelt(held.value), stored
                    if frozen != held.frozen:
                        yield column, row, held, frozen

    def _note_stored(self, held: _Copy, frozen: Any, address: int) -> None:
        self._state.undo_log.set(held, "frozen", frozen)
        self._state.undo_log.set(held, "stored", address)

    def has_lent(self, value: Any, column: Column, row: int, owner: Owner) -> bool:
        """Whether it is the field's own array, as after `+=`, and so will be stored anyway."""
        held = self._copies.get(owner, {}).get(column.name) if type(value) is np.ndarray else None
        return held is not None and held.value is value and held.stored == column.data[row]

    def end(self) -> None:
        if self._copies or self.parameters or self.access:
            self.collect()
            self.forget()

    def forget(self) -> None:
        if access := self.access:
            self.access = None
            access.end(keep=False)
        self._copies.clear()
        self.parameters.clear()


class BorrowedLayers:
    def __init__(self, state: State) -> None:
        self._layers, self._undo_log = state.layers, state.undo_log
        self._bases: dict[Column, ref[np.ndarray]] = {}  # which every view of one keeps alive

    def grid(self, column: Column) -> np.ndarray:
        base = self._bases[column]() if column in self._bases else None
        if base is None:
            self._bases[column] = ref(base := np.asarray(column.array.data))
        return base.reshape(self._layers.space.size[::-1]).T

    def collect(self, after_tick: bool = False) -> None:
        """Count it as an edit if one differs from the copy that captures have of it."""
        undo_log = self._undo_log
        if undo_log.ticking:
            return
        for column, base in list(self._bases.items()):
            if after_tick:
                undo_log.copies.pop(column, None)
            elif column in undo_log.copies:
                _, old = column.packed()
                if not np.array_equal(bits(old), bits(column.array)):
                    undo_log.edited(column)
            if base() is None:
                del self._bases[column]
            else:
                column.packed()
