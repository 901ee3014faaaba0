"""Containers handed to `setup`, `update` and the REPL, which may change them in place.

A field stores its container frozen, so what is handed out is a copy that has to be looked at again.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import freeze, thaw

if TYPE_CHECKING:
    from sandbox.engine.edits import Edits

Owner = int | None  # an agent's id, or None for `world.vars`


@dataclass
class _Copy:
    value: Any
    frozen: Any  # the value when it was last looked at
    stored: Any  # what the field held then; if it holds another object now, the loan is void
    census: tuple[int, int]  # differs once anybody has died


class Borrowed:
    def __init__(self, edits: Edits) -> None:
        self._edits, self._state = edits, edits.state
        self._copies: dict[Owner, dict[str, _Copy]] = {}
        # By kind and name: the copy, its text when it was lent, and how to set it.
        self.parameters: dict[tuple[str, str], tuple[Any, str, Callable[[Any], None]]] = {}

    def lend(self, column: Column, row: int, owner: Owner, agent: Callable[[int], Any]) -> Any:
        borrowed, census = self._copies.setdefault(owner, {}), self._census()
        lent = borrowed.get(column.name)
        if lent and lent.stored is column.data[row]:
            if lent.census != census:
                self._collect(owner)
            if lent.census == census or freeze(thaw(lent.stored, agent)) == lent.frozen:
                lent.census = census
                return lent.value
        value = thaw(column.data[row], agent)
        borrowed[column.name] = _Copy(value, freeze(value), column.data[row], census)
        self._state.undo_log.on_undo(partial(borrowed.pop, column.name, None))
        return value

    def _census(self) -> tuple[int, int]:
        return self._state.next_id, self._state.roster.total

    def collect(self, *owners: Owner) -> None:
        """Store what has been changed, of these owners or of all. The loans go on."""
        for owner in owners or list(self._copies):
            if owner in self._copies:
                self._collect(owner)
        for key, (value, text, store) in () if owners else list(self.parameters.items()):
            if repr(value) != text and self.parameters.pop(key, None) is not None:
                store(value)
                self.parameters[key] = value, repr(value), store

    def lend_parameter(self, key: tuple[str, str], value: Any, store: Callable[[Any], None]) -> Any:
        if key not in self.parameters or self.parameters[key][1] != repr(value):
            self.parameters[key] = copy.deepcopy(value), repr(value), store
            self._state.undo_log.on_undo(partial(self.parameters.pop, key, None))
        return self.parameters[key][0]

    def _collect(self, owner: Owner) -> None:
        found = (self._state.vars, 0) if owner is None else self._edits.locate(owner)
        if found is None:
            return
        (table, row), undo_log = found, self._state.undo_log
        for name, lent in list(self._copies[owner].items()):
            column = table.columns.get(name)
            if column and column.array[row] is lent.stored:
                stored, lent.stored = lent.stored, None  # void, if it holds what no field can
                frozen, lent.stored = freeze(lent.value), stored
                if frozen != lent.frozen:
                    self._edits.write(table, slice(row, row + 1), name, lent.value)
                    undo_log.set(lent, "frozen", frozen)
                    undo_log.set(lent, "stored", column.array[row])

    def end(self) -> None:
        if self._copies or self.parameters:
            self.collect()
            self.forget()

    def forget(self) -> None:
        self._copies.clear()
        self.parameters.clear()
