"""Columns, and the tables that hold them: a kind's fields, the layers, `world.vars`."""

from __future__ import annotations

import difflib
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.compiler.runtime.markers import beforehand
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store import field_types as types
from sandbox.engine.store.field_types import FieldType
from sandbox.errors import did_you_mean

if TYPE_CHECKING:
    from sandbox.engine.store.state import State

MOST_FIELDS = 1000


class Column(Record):
    """One field of every agent of a kind.

    While a phase writes to it, `data` is a fresh copy that each agent's own row is read from and
    written to. Other agents read `seen`, the array as the phase found it, which is also the undo.
    """

    data: Any
    seen: Any

    def __init__(
        self, table: Table, name: str, type_: FieldType, array: np.ndarray | None = None
    ) -> None:
        super().__init__()
        self.table, self.name, self.type = table, name, type_
        self.draft: np.ndarray | None = None
        self.hold(self.blank(table.capacity) if array is None else array)

    def blank(self, length: int) -> np.ndarray:
        shape = (length, self.type.width) if isinstance(self.type, types.Vector) else (length,)
        array = np.zeros(shape, self.type.dtype)
        if self.type.zero != 0:
            array.fill(self.type.zero)
        return array

    def hold(self, array: np.ndarray) -> None:
        self.array = array
        self._show("seen", array)
        self._show("data", array)

    def _show(self, name: str, array: np.ndarray) -> None:
        if array.dtype == object:  # only Python ever looks at these
            vars(self)[name] = array
        else:
            setattr(self, name, array)

    @property
    def values(self) -> np.ndarray:
        """A view of the rows in use."""
        return self.array[: self.table.count]

    @beforehand
    def open(self) -> None:
        """Get ready for this phase's agents to write their own rows."""
        if self.draft is None:
            rows, self.draft = self.table.running, np.empty_like(self.array)
            self.draft[rows] = self.array[rows]
            self._show("data", self.draft)
            self.table.state.opened.append(self)

    def close(self, keep: bool) -> None:
        draft, rows, old = self.draft, self.table.running, self.array
        assert draft is not None
        self.draft = None
        if keep and rows.stop - rows.start == self.table.count:
            self.table.state.undo_log.on_undo(lambda: self.array.__setitem__(rows, old[rows]))
            self.array = draft
            self._show("seen", draft)
            return
        self._show("data", old)
        if keep:
            self.put(rows, draft[rows])

    def put(self, rows: Any, values: Any) -> None:
        self.table.state.undo_log.keep(self, "array", rows)
        self.array[rows] = values

    def store(self, rows: Any, value: Any) -> None:
        """Put one value, which fits, in these rows."""
        self.put(rows, self.encoded([value]))

    def encoded(self, values: list[Any]) -> np.ndarray:
        if isinstance(self.type, types.Container):
            return np.fromiter(map(types.freeze, values), object)
        stored, strings = self.blank(len(values)), self.table.state.strings
        flat = stored.reshape(-1).data
        for i, value in enumerate(values):
            self.type.write(flat, i * self.type.width, value, strings)
        return stored


class Table(Record):
    base: int  # the roster row that its first row stands for
    count: int

    def __init__(self, state: State, name: str, count: int = 0) -> None:
        super().__init__()
        self.state, self.name = state, name
        self.base, self.count, self.capacity = 0, count, count
        self.columns: dict[str, Column] = {}
        self.running = slice(0, 0)  # the rows whose code this phase runs
        self.resettable: set[str] = set()  # fields to which new code may give any type

    def title(self, name: str) -> str:
        return f"{self.name}.{name}"

    def fixed_type(self, name: str) -> FieldType | None:
        """Checks a new field's name, and gives its type if that is not for values to settle."""
        if name.startswith("_") or not name.isidentifier():
            raise AttributeError(f"{name!r} cannot name a field; start it with a letter")
        return None

    def missing(self, name: str) -> AttributeError:
        hint = did_you_mean(name, self.columns) or "; give it a first value in setup(world)"
        return AttributeError(f"there is no {self.title(name)}{hint}")

    def admit(self, name: str, value: Any) -> tuple[Column, Any]:
        """The column for `value`, created or widened if need be, and the value as it fits there."""
        column = self.columns.get(name)
        value = types.tidied(value, column.type if column else None)
        if column is None or not column.type.fits(value):
            fixed = self.fixed_type(name)
            if fixed and not fixed.fits(value):
                forms = (
                    'a name, "#rrggbb", a number from 0 to 1, or None'
                    if fixed is types.COLOUR
                    else types.with_article(fixed)
                )
                raise TypeError(f"{self.title(name)} is {forms}, not {value!r}")
            column = self.admit_type(name, fixed or types.type_of(value))
        if column.type is types.COLOUR:
            self.state.classes.mistakes.colour(value)
        return column, value

    def admit_type(self, name: str, wanted: FieldType) -> Column:
        column = self.columns.get(name)
        if column is None:
            if len(self.columns) >= MOST_FIELDS:
                raise AttributeError(f"{self.name} has {MOST_FIELDS} fields already; use a dict")
            return self.retype(name, self.fixed_type(name) or wanted)
        wider = types.widest(column.type, wanted)
        if wider is None and name not in self.resettable:
            hint = ""
            if column.type is types.AGENT:
                hint = "; a field that is None at first holds agents, so start with a real value"
                hint += ", and keep a bool for whether it is set"
            given = "an agent or None" if wanted is types.AGENT else types.with_article(wanted)
            raise TypeError(
                f"{self.title(name)} holds {types.with_article(column.type)}, "
                f"so it cannot take {given}{hint}"
            )
        return column if wider is column.type else self.retype(name, wider or wanted)

    def _notice_near_miss(self, name: str) -> None:
        """A slip of one letter, in a name too long for that to be chance."""
        known = [
            each
            for each in (*self.columns, *types.FIXED)
            if each[:-1] != name[:-1] and name[1:] != each[1:]
        ]
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
        if close and len(name) > 3 and abs(len(name) - len(close[0])) <= 1:
            self.state.notify(f"{self.title(name)} is a new field; did you mean {close[0]!r}?")

    def retype(self, name: str, type_: FieldType) -> Column:
        """Give a field a type, keeping its values if that is wider."""
        old = self.columns.get(name)
        keeps = old is not None and types.widest(old.type, type_) is type_
        if old and not keeps:
            column = self.displace(old, type_)
        else:
            column = Column(self, name, type_, old.array.astype(type_.dtype) if old else None)
        if old is None and name not in types.FIXED and self is not self.state.layers:
            self._notice_near_miss(name)
        if old and old.draft is not None and keeps:
            column.open()
            column.draft[self.running] = old.draft[self.running]  # type: ignore[index]
        if self.state.retyped is not None:
            self.state.retyped.append((self, name, type_))
        self.replace(name, column)
        return column

    def displace(self, old: Column, type_: FieldType) -> Column:
        """The column to take the place of one whose values do not fit the type."""
        return Column(self, old.name, type_)

    def replace(self, name: str, column: Column | None) -> None:
        old = self.columns.get(name)

        def install(which: Column | None) -> None:
            if which is None:
                self.columns.pop(name, None)
            else:
                self._fit(which)
                self.columns[name] = which
            self.state.schema_changed(self, name)

        self.state.undo_log.on_undo(lambda: install(old))
        install(column)

    def _fit(self, column: Column) -> None:
        if len(column.array) != self.capacity:
            array, rows = column.blank(self.capacity), min(len(column.array), self.capacity)
            array[:rows] = column.array[:rows]
            column.hold(array)

    def resize(self, capacity: int) -> None:
        self.capacity = capacity
        for column in self.columns.values():
            self._fit(column)
