"""Many links at once, with their fields as arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from sandbox.api import tables
from sandbox.api.agent import finder, native, spelt
from sandbox.api.agents import Agents, one_for_each
from sandbox.api.arrays import CallOrField, field_array, write_elements
from sandbox.api.links.link import Link
from sandbox.api.refusals import BadIndex, refusing
from sandbox.engine import Engine, LinkTable
from sandbox.errors import InputError


class Links:
    """Some links of a kind, by their ends' ids `a` and `b`. Each field is an array, and can be set.

    A whole kind is the links that there are when it is used. Any other selection keeps its
    members, and passes over those that have gone.
    """

    __slots__ = ("_engine", "_kind", "_pairs")
    _engine: Engine
    _kind: str
    _pairs: np.ndarray | None

    def __init__(self, engine: Engine, kind: str, pairs: np.ndarray | None = None) -> None:
        for name, value in (("_engine", engine), ("_kind", kind), ("_pairs", pairs)):
            object.__setattr__(self, name, value)

    def __deepcopy__(self, memo: Any = None) -> Links:
        return self

    __copy__ = __deepcopy__

    @property
    def _table(self) -> LinkTable:
        return self._engine.links.named(self._kind)

    def _rows(self) -> np.ndarray:
        if self._pairs is None:
            return self._table.order
        rows = self._table.rows_of(*self._pairs.T)
        return rows[rows >= 0]

    def __len__(self) -> int:
        return self._table.living if self._pairs is None else len(self._rows())

    def __iter__(self) -> Iterator[Link]:
        pairs = self._table.ends(self._rows()).tolist()
        return (Link(self._engine, self._kind, a, b) for a, b in pairs)

    def __getitem__(self, which: Any) -> Any:
        try:
            pairs = self._table.ends(self._rows()[which])
        except IndexError as error:
            how = "choose by position, slice or mask, or by its ends with a.link_to(b)"
            raise BadIndex(f"of {len(self):,} links, {how}: {error}") from None
        if pairs.ndim == 1:
            return Link(self._engine, self._kind, *pairs.tolist())
        return Links(self._engine, self._kind, pairs)

    @refusing
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        name, rows = spelt(name), self._rows()
        if name in ("a", "b"):
            return self._table.adjacency.end_array[rows, int(name == "b")]
        values = self._read(name, rows, borrowing=True)
        engine, kind, pairs = self._engine, self._kind, self._table.ends(rows)
        patch = partial(
            write_elements, lambda at: Links(engine, kind, pairs[at]), name, "links have gone"
        )
        return field_array(values, patch, [self._table.columns.get(name)])

    def _read(self, name: str, rows: np.ndarray, borrowing: bool = False) -> np.ndarray:
        engine, table = self._engine, self._table
        column, agent = table.columns.get(name), finder(engine)
        if column is None:
            if name in ("kind", "colour"):
                return np.full(len(rows), self._kind if name == "kind" else "", object)
            if len(rows):
                raise table.missing(name)
            return np.zeros(0)
        if column.type.numeric:
            return column.array.take(rows, axis=0)
        if column.type.mutable:
            engine.edits.borrowed.collect()
        if column.type.mutable and borrowing:
            if (arrays := engine.inspection.arrays(column, rows)) is not None:
                return arrays
            owners = ((self._kind, a, b) for a, b in table.ends(rows).tolist())
            pairs = zip(rows.tolist(), owners, strict=True)
            return np.fromiter(
                (engine.edits.borrow(column, *each, agent) for each in pairs), object
            )
        return engine.inspection.values(column, rows, agent)

    @refusing
    def __setattr__(self, name: str, value: Any) -> None:
        set_field(self._engine, self._table, self._rows(), name, value)

    @refusing
    def __delattr__(self, name: str) -> None:
        if self._pairs is not None:
            raise InputError(f"a field belongs to a whole kind: del world.links(kind).{name}")
        self._engine.edits.drop(self._table, spelt(name))

    def _remove(self) -> None:
        if len(rows := np.unique(self._rows())):
            self._table.keep()
            self._table.remove(rows)
            self._table.tidy()

    @CallOrField
    def table(self, library: str = "dict") -> Any:
        """Their ends and fields as a dict of columns, or a "pandas" or "polars" frame."""
        rows, arrays = self._rows(), {"a": self.a, "b": self.b}
        for name in self._table.columns:
            values = self._read(name, rows)
            if values.dtype == complex:
                arrays |= {f"{name}.real": values.real, f"{name}.imag": values.imag}
            elif values.ndim == 1:
                arrays[name] = values
            else:
                arrays |= {f"{name}.{axis}": v for axis, v in zip("xyz", values.T, strict=False)}
        columns = {
            name: tables.plain_data(each.tolist()) if each.dtype == object else each.tolist()
            for name, each in arrays.items()
        }
        return tables.frame(columns, library, {name: each.dtype for name, each in arrays.items()})

    def _field_names(self) -> list[str]:
        return list(self._table.columns)

    def __dir__(self) -> list[str]:
        return sorted({"a", "b", "kind", "colour", "table", *self._table.columns})

    def __repr__(self) -> str:
        fields = ", ".join(self._table.columns)
        return f"<{len(self):,} links of kind {self._kind!r}{fields and '; fields: ' + fields}>"


Sequence.register(Links)  # for `random.sample`


def set_field(engine: Engine, table: LinkTable, rows: np.ndarray, name: str, value: Any) -> None:
    """To one value, or to one for each."""
    value = list(value) if isinstance(value, Agents) else native(engine, value)
    if not one_for_each(value, len(rows), "links"):
        table.write(rows, spelt(name), value)
    elif len(rows):
        if not isinstance(value, np.ndarray):
            value = np.fromiter((native(engine, item) for item in value), object)
        engine.edits.write_each(table, rows, spelt(name), np.asarray(value))
