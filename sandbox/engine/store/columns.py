"""Columns, and the tables that hold them: a kind's fields, the layers, `world.vars`."""

from __future__ import annotations

import difflib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from sandbox.behaviour.syntax.array_uses import Uses, doubt_about, mean_an_array
from sandbox.compiler.runtime.markers import beforehand
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store import field_types as types
from sandbox.engine.store.field_types import FieldType
from sandbox.engine.store.heap.memory import Heap
from sandbox.engine.store.heap.shapes import Shape
from sandbox.engine.store.heap.storing import is_stored_at
from sandbox.engine.store.named.vocabulary import Vocabulary
from sandbox.engine.store.notices import Notices
from sandbox.engine.store.undo import UndoLog
from sandbox.errors import did_you_mean

MOST_FIELDS = 1000
ROW_BITS = 32
ROW_MASK = (1 << ROW_BITS) - 1


def bits(array: np.ndarray) -> np.ndarray:
    """Floats are compared by their bits: -0.0 is not 0.0, and a nan is itself."""
    return array.view(f"u{array.itemsize}") if array.dtype.kind == "f" else array


class Schema:
    """What the tables of one world share."""

    def __init__(self, undo_log: UndoLog, notices: Notices) -> None:
        self.undo_log, self.notices, self.heap = undo_log, notices, Heap(undo_log)
        self.strings = Vocabulary(self.heap, notices.add)
        self.number = 0  # rises whenever machine code would have to change
        self.keys: dict[tuple[type, str, str], int] = {}  # see `Column.key`
        self.opened: list[Column] = []  # by the phase under way
        self.retyped: list[tuple[Table, str, FieldType]] | None = None  # by the attempt under way
        self.on_column: Callable[[Table, str], None] = lambda table, name: None
        self.on_colour: Callable[[Any], None] = lambda value: None
        self.uses: Callable[[Table, str], Uses] = lambda table, name: {}  # by the running code


class Column(Record):
    """One field of every agent of a kind.

    While a phase writes to it, `data` is a fresh copy that each agent's own row is read from and
    written to. Other agents read `seen`, the array as the phase found it, which is also the undo.
    """

    VARYING = ("data", "seen")
    data: Any
    seen: Any
    width: int  # these two are its type's, for kernels
    blank: Any

    def __init__(
        self, table: Table, name: str, type_: FieldType, array: np.ndarray | None = None
    ) -> None:
        super().__init__()
        self.table, self.name, self.type = table, name, type_
        # Plus a row, it is one number for that row of this column.
        keys, known_as = table.schema.keys, (type(table), table.title(name), type_.name)
        self.key = keys.setdefault(known_as, len(keys) + 1 << ROW_BITS)
        self.draft: np.ndarray | None = None
        self.width, self.blank = type_.width, float(type_.zero) if type_.reals else type_.zero
        if type_.mutable:
            self.contents = Shape(self, table.schema.heap)
        self.hold(type_.blank(table.capacity) if array is None else array)

    def hold(self, array: np.ndarray) -> None:
        self.array = self.seen = self.data = array

    @property
    def uses(self) -> Uses:
        return self.table.schema.uses(self.table, self.name)

    @property
    def values(self) -> np.ndarray:
        """A view of the rows in use."""
        return self.array[: self.table.count]

    @beforehand
    def open(self) -> None:
        """Get ready for this phase's agents to write their own rows."""
        if self.draft is None:
            self.open_empty()
            self.draft[self.table.running] = self.array[self.table.running]  # type: ignore[index]

    @beforehand
    def open_empty(self) -> None:
        """For machine code that fills each row as it goes."""
        if self.draft is None:
            self.data = self.draft = np.empty_like(self.array)
            self.table.schema.opened.append(self)

    def close(self, keep: bool) -> None:
        draft, rows, old = self.draft, self.table.running, self.array
        assert draft is not None
        self.draft = None
        if keep and rows.stop - rows.start == self.table.count:
            self.table.schema.undo_log.on_undo(lambda: self.array.__setitem__(rows, old[rows]))
            self.array = self.seen = draft
            self.sample(rows)
            return
        self.data = old
        if keep:
            self.put(rows, draft[rows])

    def put(self, rows: Any, values: Any) -> None:
        self.table.schema.undo_log.keep(self, "array", rows)
        self.array[rows] = values
        self.sample(rows)

    def sample(self, rows: Any) -> None:
        if self.type.mutable and self.contents.wants_a_sample:
            self.contents.sample(self.array[rows])

    def store(self, rows: Any, value: Any) -> None:
        """Put one value, which fits, in these rows."""
        strings, type_ = self.table.schema.strings, self.type
        if type_.mutable and len(held := self.array[rows]) != 1:
            self.put(
                rows, type_.separate(type_.encoded([value], strings).repeat(len(held)), strings)
            )
        elif not (type_.mutable and is_stored_at(value, strings.heap, int(held[0]))):
            self.put(rows, type_.encoded([value], strings))

    def adopted(self, values: np.ndarray, type_: FieldType) -> np.ndarray:
        """Values of a type that this one has taken in, as this one holds them."""
        table = self.table
        found = types.converted(values, type_, self.type, table.schema.strings, table.name)
        if found is None:
            raise TypeError(
                f"{table.title(self.name)} holds {self.type}, so it cannot take {type_}"
            )
        return found

    def converted(self, type_: FieldType) -> np.ndarray | None:
        """Its array as that type would hold it, if that can hold every value."""
        table, array = self.table, type_.blank(len(self.array))
        values = self.array if self.type.widened(type_) else self.values
        found = types.converted(values, self.type, type_, table.schema.strings, table.name)
        if found is None:
            return None
        array[: len(found)] = found
        return array

    def packed(self) -> tuple[types.About, np.ndarray]:
        """As a capture holds it. One copy serves them all until it changes."""
        table = self.table
        return table.schema.undo_log.copy_of(
            self, lambda: self.type.pack(table.by_id(self.array), table.schema.strings)
        )


class Table(Record):
    base: int  # the roster row that its first row stands for
    count: int
    capacity: int

    def __init__(self, schema: Schema, name: str, count: int = 0) -> None:
        super().__init__()
        self.schema, self.name = schema, name
        self.base, self.count, self.capacity = 0, count, count
        self.columns: dict[str, Column] = {}
        self.running = slice(0, 0)  # the rows whose code this phase runs
        self.resettable: set[str] = set()  # fields to which new code may give any type
        self._given_arrays: set[str] = set()  # that became Vecs; an undo leaves this for `retype`

    def title(self, name: str) -> str:
        return f"{self.name}.{name}"

    def by_id(self, array: np.ndarray) -> np.ndarray:
        """A copy of the rows in use of one of its arrays, in an order that history has not set."""
        return array[: self.count].copy()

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
        so_far = column.type if column else self.fixed_type(name)
        if types.is_small_array(value) and self.keeps_array(name, value.dtype):
            value = np.asarray(value).view(types.KeptArray)
        value = types.prepared(value, so_far, self.schema.strings)
        if column is None or not column.type.fits(value):
            fixed = self.fixed_type(name)
            if fixed and not fixed.fits(value):
                raise TypeError(f"{self.title(name)} is {fixed.forms or fixed}, not {value!r}")
            column = self.admit_type(name, fixed or types.type_of(value))
        if column.type is types.COLOUR:
            self.schema.on_colour(value)
        return column, value

    def keeps_array(self, name: str, dtype: np.dtype[Any]) -> bool:
        """Whether an array of up to three numbers stays one there, rather than become a Vec."""
        column = self.columns.get(name)
        if column and column.type is types.ARRAY:
            return True
        is_settled = column and not column.type.mutable and name not in self.resettable
        holds_vecs = column and isinstance(column.type, types.Vector)
        if is_settled or holds_vecs or self.schema.strings.semantics == 1:
            return False
        if mean_an_array(self.schema.uses(self, name), of_bools=dtype.kind == "b"):
            return True
        if (
            column and column.type.mutable and name not in self._given_arrays
        ):  # so there will be no `retype`
            self.schema.undo_log.tidy_on_undo(lambda: self._given_arrays.discard(name))
            self._notice_vecs(column)
        self._given_arrays.add(name)
        return False

    def _notice_vecs(self, column: Column) -> None:
        if doubt := doubt_about(self.title(column.name), column.uses):
            self.schema.notices.say(doubt)

    def write(self, rows: Any, name: str, value: Any) -> Column:
        """One value for all these rows."""
        with self.schema.undo_log:
            column, value = self.admit(name, value)
            column.store(rows, value)
        return column

    def admit_type(self, name: str, wanted: FieldType) -> Column:
        column = self.columns.get(name)
        if column is None:
            if len(self.columns) >= MOST_FIELDS:
                raise AttributeError(f"{self.name} has {MOST_FIELDS} fields already; use a dict")
            return self.retype(name, self.fixed_type(name) or wanted)
        wider = types.common(column.type, wanted)
        if wider and wider is not column.type and column.converted(wider) is None:
            wider = None
        if wider is None and name not in self.resettable:
            hint = ""
            if column.type is types.AGENT:
                hint = "; a field that is None at first holds agents, so start with a real value"
                hint += ", and keep a bool for whether it is set"
            elif wanted is types.COMPLEX and column.type in types.NUMBERS:
                hint = "; if that is no mistake, such as a root of a negative number, start with 0j"
            given = "an agent or None" if wanted is types.AGENT else wanted
            raise TypeError(
                f"{self.title(name)} holds {column.type}, so it cannot take {given}{hint}"
            )
        return column if wider is column.type else self.retype(name, wider or wanted)

    def _notice_near_miss(self, name: str) -> None:
        """A slip of one letter, in a name too long for that to be chance."""
        alike = [each for each in (*self.columns, *types.FIXED) if abs(len(name) - len(each)) <= 1]
        letters = set(name)
        known = [
            each
            for each in alike
            if each[:-1] != name[:-1]
            and name[1:] != each[1:]
            and 2 * len(letters & set(each)) >= len(letters)
        ]
        if close := len(name) > 3 and known and difflib.get_close_matches(name, known, 1, 0.8):
            self.schema.notices.say(
                f"{self.title(name)} is a new field; did you mean {close[0]!r}?"
            )

    def retype(self, name: str, type_: FieldType) -> Column:
        """Give a field a type, keeping its values if that is wider."""
        old = self.columns.get(name)
        kept = old.converted(type_) if old else None
        if old and kept is None:
            column = self.displace(old, type_)
        else:
            column = Column(self, name, type_, kept)
        if old is None and name not in types.FIXED:
            self._notice_near_miss(name)
        if kept is None and name in self._given_arrays and type_.numeric:
            self._notice_vecs(column)
        if old and old.draft is not None and kept is not None:
            column.open()
            with suppress(TypeError):  # the phase starts again, and then finds the line
                drafted = column.adopted(old.draft[self.running], old.type)
                column.draft[self.running] = drafted  # type: ignore[index]
        if self.schema.retyped is not None:
            self.schema.retyped.append((self, name, type_))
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
            self._installed(name)

        self.schema.undo_log.on_undo(lambda: install(old), arrays=old or False)
        install(column)

    def _installed(self, name: str) -> None:
        self.schema.on_column(self, name)
        self.schema.number += 1

    def _fit(self, column: Column) -> None:
        if len(column.array) != self.capacity:
            array, rows = column.type.blank(self.capacity), min(len(column.array), self.capacity)
            array[:rows] = column.array[:rows]
            column.hold(array)

    def resize(self, capacity: int) -> None:
        self.capacity = capacity
        for column in self.columns.values():
            self._fit(column)
