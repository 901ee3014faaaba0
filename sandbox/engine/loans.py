"""Containers handed to `setup`, `update` and the REPL, which may change them in place.

A field stores its container frozen, so what is handed out is a copy that has to be looked at again.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from sandbox.engine.columns import Column
from sandbox.engine.containers import freeze, thaw

if TYPE_CHECKING:
    from sandbox.engine.hands import Hands

Owner = int | None  # an agent's id, or None for `world.vars`


@dataclass
class Loan:
    value: Any
    frozen: Any  # the value when it was last looked at
    stored: Any  # what the field held then; if it holds another object now, the loan is void
    census: tuple[int, int]  # differs once anybody has died


class Loans:
    def __init__(self, hands: Hands) -> None:
        self._hands, self._state = hands, hands.state
        self._loans: dict[Owner, dict[str, Loan]] = {}
        # By kind and name: the copy, its text when it was lent, and how to set it.
        self.parameters: dict[tuple[str, str], tuple[Any, str, Callable[[Any], None]]] = {}

    def lend(self, column: Column, row: int, owner: Owner, agent: Callable[[int], Any]) -> Any:
        loans, census = self._loans.setdefault(owner, {}), self._census()
        loan = loans.get(column.name)
        if loan and loan.stored is column.data[row]:
            if loan.census != census:
                self._collect(owner)
            if loan.census == census or freeze(thaw(loan.stored, agent)) == loan.frozen:
                loan.census = census
                return loan.value
        value = thaw(column.data[row], agent)
        loans[column.name] = Loan(value, freeze(value), column.data[row], census)
        self._state.journal.on_undo(partial(loans.pop, column.name, None))
        return value

    def _census(self) -> tuple[int, int]:
        return self._state.next_id, self._state.roster.total

    def collect(self, *owners: Owner) -> None:
        """Store what has been changed, of these owners or of all. The loans go on."""
        for owner in owners or list(self._loans):
            if owner in self._loans:
                self._collect(owner)
        for key, (value, text, store) in () if owners else list(self.parameters.items()):
            if repr(value) != text and self.parameters.pop(key, None) is not None:
                store(value)
                self.parameters[key] = value, repr(value), store

    def lend_parameter(self, key: tuple[str, str], value: Any, store: Callable[[Any], None]) -> Any:
        if key not in self.parameters or self.parameters[key][1] != repr(value):
            self.parameters[key] = copy.deepcopy(value), repr(value), store
            self._state.journal.on_undo(partial(self.parameters.pop, key, None))
        return self.parameters[key][0]

    def _collect(self, owner: Owner) -> None:
        found = (self._state.vars, 0) if owner is None else self._hands.locate(owner)
        if found is None:
            return
        (table, row), journal = found, self._state.journal
        for name, loan in list(self._loans[owner].items()):
            column = table.columns.get(name)
            if column and column.array[row] is loan.stored:
                stored, loan.stored = loan.stored, None  # void, if it holds what no field can
                frozen, loan.stored = freeze(loan.value), stored
                if frozen != loan.frozen:
                    self._hands.write(table, slice(row, row + 1), name, loan.value)
                    journal.set(loan, "frozen", frozen)
                    journal.set(loan, "stored", column.array[row])

    def end(self) -> None:
        if self._loans or self.parameters:
            self.collect()
            self.forget()

    def forget(self) -> None:
        self._loans.clear()
        self.parameters.clear()
