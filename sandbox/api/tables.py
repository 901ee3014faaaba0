"""Agents, measures and events as columns, or as a data frame of a library the user has."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.api.agent import spelt
from sandbox.behaviour.init_fields import fields_of_init
from sandbox.engine import BUILT_IN, Engine, Kind, field_types, plain
from sandbox.errors import InputError

if TYPE_CHECKING:
    from sandbox.api.agents import Agents

LIBRARIES = ("dict", "pandas", "polars")

Columns = dict[str, list[Any]]  # of plain Python values, with None for a gap


class Headings:
    """One heading for each (group, name), though a measure may share its name with a kind.

    The first to ask has the plain name; a later one has its group added, as in "food (count)".
    """

    def __init__(self, *reserved: str) -> None:
        self._taken = set(reserved)
        self._given: dict[tuple[str, str], str] = {}

    def of(self, group: str, name: str) -> str:
        if (group, name) not in self._given:
            heading = name
            while heading in self._taken:
                heading += f" ({group})"
            self._taken.add(heading)
            self._given[group, name] = heading
        return self._given[group, name]

    def readings(self, counts: Mapping[str, int], measures: Mapping[str, Any]) -> dict[str, Any]:
        """Counts, then measures. A measure is named by the user, so it has the first choice."""
        measured = {self.of("measure", name): value for name, value in measures.items()}
        return {self.of("count", kind): count for kind, count in counts.items()} | measured


def log_columns(engine: Engine, what: str) -> Columns:
    if what == "events":
        return _columns_of(engine.logs.events.recent(), ["tick", "event", "id", "kind"])
    if what != "measures":
        hint = f"; use world.agents({what!r}).table()" if what in engine.kinds else ""
        raise InputError(f'a table is of "agents", "measures" or "events", not {what!r}{hint}')
    headings = Headings("tick")
    rows = ({"tick": tick} | headings.readings(*read) for tick, *read in engine.logs.readings)
    return _columns_of(rows, ["tick"])


def agent_columns(agents: Agents, dtypes: dict[str, np.dtype] | None = None) -> Columns:
    """A row for each agent, in id order. A Vec or a complex number has a column for each part,
    and an agent is its id.

    A kind has its columns even with no rows. `dtypes` is given those that are known, by heading.
    """
    count, headings, engine = len(agents), Headings(), agents._engine
    columns: Columns = {}
    dtypes = {} if dtypes is None else dtypes

    def put(group: str, name: str, array: np.ndarray, at: Any) -> None:
        if array.ndim == 2:
            for axis, along in zip("xyz", array.T, strict=False):
                put(group, f"{name}.{axis}" if name else axis, along, at)
            return
        if array.dtype == complex:
            put(group, f"{name}.real", array.real, at)
            put(group, f"{name}.imag", array.imag, at)
            return
        heading, values = headings.of(group, name), array.tolist()
        values = plain_data(values) if array.dtype == object else values
        dtypes.setdefault(heading, array.dtype)
        if len(values) == count:
            columns[heading] = values
            return
        if heading not in columns:
            columns[heading] = [None] * count
        for row, value in zip(at.tolist() if values else (), values, strict=True):
            columns[heading][row] = value

    put("own", "id", np.asarray(agents.id), None)
    put("own", "kind", np.asarray(agents.kind) if count else np.zeros(0, str), None)
    put("own", "", np.asarray(agents.pos, engine.space.dtype), None)
    none = np.zeros(0, int)
    parts = agents._parts() or [(kind, none, none) for kind in engine.kinds.values()]
    for kind, rows, at in parts:
        for name, column in kind.columns.items():
            array = agents._read(kind, rows, name, isinstance(at, slice))
            assert array is not None
            is_text = not len(rows) and column.type is field_types.TEXT
            put("field", name, np.zeros(0, str) if is_text else array, at)
        for name, axes in {} if kind.count else _fields_to_come(engine, kind).items():
            put("field", name, np.zeros((0, axes) if axes else 0, float if axes else object), at)
    return columns


def _fields_to_come(engine: Engine, kind: Kind) -> dict[str, int]:
    """Those that no `init` has made yet, with their axes. Running it might change the world."""
    version = engine.roles[kind.name].version
    fields = fields_of_init(version, engine.space.dims) if version else {}
    return {
        spelt(name): 0 if spelt(name) in field_types.FIXED else axes
        for name, axes in fields.items()
        if spelt(name) not in (*kind.columns, *BUILT_IN)
    }


def plain_data(value: Any) -> Any:
    """A field's value as JSON could hold it: agents become ids, members names, and Vecs lists."""
    if value is None or isinstance(value, str | int | float):
        return plain(value) if isinstance(value, Enum) else value
    if isinstance(value, field_types.MEMBERS):
        return field_types.names_of(value)[1]
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {_plain_key(key): plain_data(inner) for key, inner in value.items()}
    if isinstance(value, frozenset):  # a field's other sets keep themselves in order
        return sorted(map(plain_data, value), key=repr)
    if isinstance(value, Iterable):
        return [plain_data(inner) for inner in value]
    return value.id


def _plain_key(key: Any) -> str:
    return str(plain_data(key))


def _columns_of(rows: Iterable[Mapping[str, Any]], first: list[str]) -> Columns:
    columns: Columns = {name: [] for name in first}
    for count, row in enumerate(rows):
        for name in row:
            if name not in columns:
                columns[name] = [None] * count
        for name, column in columns.items():
            column.append(plain_data(row.get(name)))
    return columns


def frame(columns: Columns, library: str, dtypes: Mapping[str, np.dtype] = {}) -> Any:
    if library not in LIBRARIES:
        raise InputError(f"a table's library is one of {', '.join(LIBRARIES)}, not {library!r}")
    if library == "dict":
        return columns
    try:
        frames = importlib.import_module(library)
    except ImportError:
        raise InputError(f"{library} is not installed: pip install {library}") from None
    if dtypes and not any(columns.values()):  # no values to tell their types by
        empty = {name: np.zeros(0, dtypes[name]) for name in columns}
        if library == "polars":  # whose Null, unlike its Object, can be joined with any type
            return frames.DataFrame({n: [] if a.dtype == object else a for n, a in empty.items()})
        return frames.DataFrame(empty)
    if library == "pandas":
        return frames.DataFrame(columns)
    return frames.DataFrame([_polars_series(frames, *column) for column in columns.items()])


def _polars_series(polars: Any, name: str, values: list[Any]) -> Any:
    """polars would turn what does not fit a column's type into null, so mixtures stay objects."""
    types = set(map(type, values)) - {type(None)}
    if types <= {bool, int, float} or types == {str}:
        return polars.Series(name, values, strict=False)
    return polars.Series(name, values, dtype=polars.Object)
