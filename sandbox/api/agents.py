"""Many agents at once, with their fields as arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from sandbox.api import kinds, tables
from sandbox.api.agent import Agent, finder, native, spelt
from sandbox.api.arrays import CallOrField, field_array, write_elements
from sandbox.api.refusals import BadIndex, BadName, refusing
from sandbox.engine import BUILT_IN, Engine, Kind
from sandbox.engine import field_types as types
from sandbox.errors import InputError
from sandbox.space.vec import Vec


class Agents:
    """Some agents, in id order. Each field is an array, and can be set to one or to one value.

    A whole kind, or all kinds, is whoever is alive when it is used. Any other selection keeps its
    members, and passes over those that have died.
    """

    __slots__ = ("_engine", "_ids", "_kind", "_known")
    _engine: Engine
    _kind: str | None  # by name, since a rewind may make the kind anew
    _ids: np.ndarray | None
    _known: (
        tuple[int, np.ndarray] | None
    )  # the world's `row_changes`, and which of `_ids` lived then

    def __init__(self, engine: Engine, kind: str | None, ids: np.ndarray | None = None) -> None:
        for name, value in (("_engine", engine), ("_kind", kind), ("_ids", ids), ("_known", None)):
            object.__setattr__(self, name, value)

    @property
    def _kinds(self) -> list[Kind]:
        """Those that count even when none of these agents is of them."""
        known = self._engine.kinds
        if self._kind is None:
            return list(known.values()) if self._ids is None else []
        return [known[self._kind]] if self._kind in known else []

    def __deepcopy__(self, memo: Any = None) -> Agents:
        fork = memo and memo.get(id(self._engine))
        return Agents(fork, self._kind, self._ids) if fork else self

    __copy__ = __deepcopy__

    def _parts(self) -> list[tuple[Kind, np.ndarray, Any]]:
        """For each kind: its own rows, and where they come among these agents."""
        return self._engine.inspection.rows(self._ids, self._kinds)

    def __len__(self) -> int:
        if self._ids is None:
            return sum(kind.count for kind in self._kinds)
        return len(self._living())

    def _living(self) -> np.ndarray:
        """The ids of a selection."""
        changes = self._engine.inspection.row_changes
        if self._known is None or self._known[0] != changes:
            object.__setattr__(self, "_known", (changes, self.id))
        assert self._known
        return self._known[1]

    def _id_at(self, position: int) -> int:
        """Without going through them all."""
        if self._ids is not None:
            return int(self._living()[position])
        kind, *others = self._kinds
        if not others:
            return int(kind.ids[kind.order[position]])
        kind.roster.listing.refresh()
        return kind.roster.ids[kind.roster.listing.rows[position]]

    def __contains__(self, agent: Any) -> bool:
        if self._ids is None and isinstance(agent, Agent):
            found = agent._engine is self._engine and self._engine.inspection.locate(agent.id)
            return bool(found and found[0] in self._kinds)
        return any(agent == each for each in self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        """Or numpy would ask each agent whether it is an array."""
        return np.fromiter(self, object).astype(dtype or object, copy=False)

    def __iter__(self) -> Iterator[Agent]:
        return map(partial(Agent, self._engine), self.id.tolist())

    def __getitem__(self, which: Any) -> Any:
        if (type(which) is int or isinstance(which, np.integer)) and -(n := len(self)) <= which < n:
            return Agent(self._engine, self._id_at(int(which) % n))
        try:
            chosen = self.id[which]
        except IndexError as error:
            how = "choose by position, slice or mask, or by id with world.agent(id)"
            raise BadIndex(f"of {len(self):,} agents, {how}: {error}") from None
        if chosen.ndim == 0:
            return Agent(self._engine, int(chosen))
        return Agents(self._engine, self._kind, chosen)

    @refusing
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in BUILT_IN and name not in ("id", "kind", "pos"):
            how = "use world.remove(agents)" if name == "die" else "go through them with `for`"
            raise BadName(f"{name} is for one agent at a time; {how}")
        name, parts = spelt(name), self._parts()
        values = self._column(name, parts)
        if name == "id":
            return values
        engine, ids = self._engine, self._column("id", parts)
        patch = partial(
            write_elements, lambda at: Agents(engine, None, ids[at]), name, "agents have died"
        )
        return field_array(values, patch, (kind.columns.get(name) for kind, _, _ in parts))

    def _column(self, name: str, parts: list[tuple[Kind, np.ndarray, Any]]) -> np.ndarray:
        pieces = [
            (self._read(kind, rows, name, isinstance(at, slice), borrowing=True), at)
            for kind, rows, at in parts
        ]
        found = [values for values, _ in pieces if values is not None]
        count = sum(len(rows) for _, rows, _ in parts)
        if not found:
            if count:
                raise next(kind for kind, rows, _ in parts if len(rows)).missing(name)
            return np.zeros(
                (0, self._engine.space.dims) if name == "pos" else 0, int if name == "id" else float
            )
        if len(pieces) == 1:
            return found[0]
        if len({values.shape[1:] for values in found}) > 1:
            raise InputError(f"{name} has different types in different kinds; ask for one kind")
        whole = np.zeros((count, *found[0].shape[1:]), np.result_type(*found))
        if whole.dtype == object:
            whole.fill(None)
        for values, at in pieces:
            if values is not None:
                whole[at] = values
        return whole

    def _read(
        self, kind: Kind, rows: np.ndarray, name: str, all_of_it: bool, borrowing: bool = False
    ) -> np.ndarray | None:
        def gathered(array: np.ndarray) -> np.ndarray:
            return kind.by_id(array) if all_of_it else array[rows]

        if name in ("id", "pos"):
            return gathered(kind.ids if name == "id" else kind.places)
        column = kind.columns.get(name)
        if column is None:
            fixed = name == "kind" or name in types.FIXED
            return (
                np.full(len(rows), kind.name if name == "kind" else "", object) if fixed else None
            )
        if column.type.numeric:
            return gathered(column.array)
        if column.type.mutable:
            self._engine.edits.borrowed.collect()
        if column.type.mutable and borrowing and self._engine.semantics > 1:
            if (arrays := self._engine.inspection.arrays(column, rows)) is not None:
                return arrays
            borrow, agent = self._engine.edits.borrow, finder(self._engine)
            pairs = zip(rows.tolist(), kind.ids[rows].tolist(), strict=True)
            return np.fromiter((borrow(column, *each, agent) for each in pairs), object)
        return self._engine.inspection.values(column, rows, finder(self._engine))

    @refusing
    def __setattr__(self, name: str, value: Any) -> None:
        edits, parts, count = self._engine.edits, self._parts(), len(self)
        name = spelt(name)
        if isinstance(value, Agents):
            value = list(value)
        each = one_for_each(native(self._engine, value), count)
        with self._engine.transaction:
            if name == "pos":
                places = np.asarray(value) if each else np.tile(Vec(value), (count, 1))
                dims = self._engine.space.dims
                if places.size != count * dims:
                    raise InputError(f"each place must be {dims} numbers")
                places = places.reshape(count, dims)
                edits.move({kind: (rows, places[at]) for kind, rows, at in parts})
                return
            if each and not isinstance(value, np.ndarray):
                value = np.fromiter((native(self._engine, item) for item in value), object)
            for kind, rows, at in parts:
                if each and len(rows):
                    edits.write_each(kind, rows, name, np.asarray(value)[at])
                elif not each and (len(rows) or self._ids is None):
                    kind.write(rows, name, value)

    @refusing
    def __delattr__(self, name: str) -> None:
        if self._kind is None or self._ids is not None:
            raise InputError(f"a field belongs to a whole kind: del world.agents(kind).{name}")
        self._engine.edits.drop(self._engine.kind(self._kind), spelt(name))

    @CallOrField
    def become(self, kind: str) -> None:
        """Move these agents to another kind, with their ids, places and fields."""
        engine = self._engine
        with engine.transaction:
            new, made = kinds.find_or_make(engine, kind)
            for old, rows, _ in self._parts():
                if old is not new and len(rows):
                    engine.edits.change_kind(old, rows, new)
            if made:
                kinds.set_up(engine, new)

    @CallOrField
    def table(self, library: str = "dict") -> Any:
        """Their ids, places and fields as a dict of columns, or a "pandas" or "polars" frame."""
        dtypes: dict[str, np.dtype] = {}
        return tables.frame(tables.agent_columns(self, dtypes), library, dtypes)

    def _field_names(self) -> list[str]:
        return list({name: None for kind, _, _ in self._parts() for name in kind.columns})

    def __dir__(self) -> list[str]:
        return sorted({"id", "kind", "pos", "become", "table", *types.FIXED, *self._field_names()})

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(rows):,} {kind.name}" for kind, rows, _ in self._parts())
        fields = ", ".join(self._field_names())
        return f"<{counts or 'no agents'}{'; fields: ' + fields if fields else ''}>"


Sequence.register(Agents)  # for `random.sample`


def one_for_each(value: Any, count: int, what: str = "agents") -> bool:
    """A list or an array has a value for each agent. Anything else is one value for them all."""
    if not isinstance(value, (list, range, np.ndarray)) or getattr(value, "ndim", 1) == 0:
        return False
    if len(value) != count:
        raise InputError(
            f"there are {count:,} {what}, and {len(value):,} values for them; "
            "a list or array has one for each, and a Vec or tuple is one for all"
        )
    return True
