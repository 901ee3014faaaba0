"""One agent, as `setup`, `update`, the REPL and programs see it. Writes land at once.

Agents' code meets one in a value at the top of its file, and there it is as any other agent.
"""

from __future__ import annotations

import operator
from functools import cache, wraps
from typing import Any

import numpy as np

from sandbox.api.refusals import BadName, refusing
from sandbox.behaviour.lending import Lent
from sandbox.behaviour.name_hints import CALLS_OR_FIELDS, LINK_CALLS
from sandbox.behaviour.runtime import Shared
from sandbox.compiler.runtime.records import Keyed, set_key
from sandbox.engine import BUILT_IN, AnyAgent, Engine, Kind, Me, RowAgent
from sandbox.engine import field_types as types
from sandbox.errors import InputError
from sandbox.space.vec import Vec

_NO_MEANINGS: Any = None  # which numbers do not need


class Agent(Keyed, AnyAgent, Shared):
    """One agent, known by its id. It has its fields, and all that `me` has."""

    __slots__ = ()

    def __init__(self, engine: Engine, id_: int) -> None:
        set_key(self, (engine, id_, None, 0))  # and the kind and row where it was last found

    @property
    def _engine(self) -> Engine:
        return self._key[0]

    @property
    def id(self) -> int:  # type: ignore[override]
        """Its number, for life."""
        return self._key[1]

    def _as_other(self) -> Any:
        """What stands for it while agents' code runs, and None at other times."""
        engine = self._key[0]
        in_phase = engine.inspection.agents_are_running and engine.semantics > 1
        return inward(engine, self) if in_phase else None

    def _locate(self) -> tuple[Kind, int]:
        engine, id_, kind, row = self._key
        current = kind is not None and engine.kinds.get(kind.name) is kind
        if current and row < kind.count and kind.roster.ids[kind.base + row] == id_:
            return kind, row
        found = engine.inspection.locate(id_)
        if found is None:
            raise BadName(f"agent {id_} is no longer alive")
        set_key(self, (engine, id_, *found))
        return found

    # A `setup` may ask these three of every pair of agents. They change nothing, so they can do
    # without the transaction that `me`'s other methods get.

    @property
    def pos(self) -> Vec:
        """Its place."""
        if other := self._as_other():
            return other.pos
        kind, row = self._locate()
        return kind.roster.space.read(kind.roster.next, kind.base + row)

    @pos.setter
    def pos(self, place: Any) -> None: ...  # `__setattr__` does it

    def offset(self, to: Any) -> Vec:
        """The shortest way from here to an agent or a place."""
        engine = self._key[0]
        if type(to) is Agent and to._key[0] is engine and not engine.inspection.agents_are_running:
            (kind, row), (its, to_row) = self._locate(), to._locate()
            roster = kind.roster
            return roster.space.between(roster.next, kind.base + row, roster.pos, its.base + to_row)
        other = self._as_other()
        return other.offset(to) if other else self._offset(to)

    @refusing
    def _offset(self, to: Any) -> Vec:
        return self._engine.inspection.me(*self._locate()).offset(inward(self._engine, to))

    def distance(self, to: Any) -> float:
        """The length of that way."""
        return self.offset(to).length

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if other := self._as_other():
            return getattr(other, name)
        kind, row = self._locate()
        column = kind.columns.get(name)
        if column is not None and column.type.numeric:
            return column.type.read(column.data, row, _NO_MEANINGS)
        if column is not None and column.type.mutable:
            borrowed = self._key[0].edits.borrowed
            if borrowed.viewing and borrowed.access:
                return borrowed.access.field(column, row)
        if column is None and name in LINK_CALLS:
            return getattr(_link_calls()(self), name)
        return self._get(kind, row, spelt(name))

    @refusing
    def _get(self, kind: Kind, row: int, name: str) -> Any:
        engine = self._key[0]
        if name in kind.columns:
            return engine.edits.borrow(kind.columns[name], row, self._key[1], finder(engine))
        if name in ("intend", "claim"):
            raise BadName(f"{name}() belongs in sense(); from here, set pos or a field at once")
        method = getattr(Me, name, None)
        if method is None and name not in types.FIXED:
            raise kind.missing(name)
        if not callable(method):
            return outward(engine, getattr(engine.inspection.me(kind, row), name))

        @refusing
        @wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            def use(me: Me) -> Any:
                given = {key: inward(engine, value) for key, value in keywords.items()}
                listed = [inward(engine, value) for value in arguments]
                return outward(engine, method(me, *listed, **given))

            return engine.edits.as_agent(*self._locate(), use)

        return call

    @refusing
    def __setattr__(self, name: str, value: Any) -> None:
        if other := self._as_other():
            setattr(other, name, value)
            return
        kind, row = self._locate()
        if name == "pos":
            place = self._engine.space.place(value)
            if self._engine.space.grid:
                self._engine.mistakes.move(self.pos, value, place)
            self._engine.edits.move({kind: (np.array([row]), [place])})
            return
        column, rows = kind.columns.get(name), slice(row, row + 1)
        if column and column.type.numeric and column.type.fits(value):
            column.put(rows, value)
        elif not (column and self._engine.edits.borrowed.has_lent(value, column, row, self.id)):
            kind.write(rows, spelt(name), native(self._engine, value))

    def _add(self, name: str, value: Any, negated: bool) -> None:
        if other := self._as_other():
            other._add(name, value, negated)
        else:
            old = getattr(self, name)
            new = (operator.isub if negated else operator.iadd)(old, value)
            if new is not old or not isinstance(old, Lent):  # a view has made the change itself
                setattr(self, name, new)

    def __delattr__(self, name: str) -> None:
        raise BadName(f"a field belongs to a whole kind: del world.agents(kind).{name}")

    def __dir__(self) -> list[str]:
        found = self._engine.inspection.locate(self.id)
        names = {*BUILT_IN, *CALLS_OR_FIELDS, *types.FIXED}
        return sorted({*names, *found[0].columns}) if found else ["id"]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Agent):
            return other._key[1] == self._key[1] and other._key[0] is self._key[0]
        return isinstance(other, RowAgent) and self._engine.semantics > 1 and other.id == self.id

    def __deepcopy__(self, memo: Any = None) -> Agent:
        """Itself, unless its world is being forked."""
        fork = memo and memo.get(id(self._engine))
        return Agent(fork, self.id) if fork else self

    __copy__ = __deepcopy__

    def __lt__(self, other: Agent) -> bool:
        return self.id < other.id

    def __hash__(self) -> int:
        return self._key[1]

    @refusing
    def __repr__(self) -> str:
        if self._engine.inspection.locate(self.id) and (other := self._as_other()):
            return repr(other)
        self._engine.edits.borrowed.collect(self.id)
        about = self._engine.inspection.agent(self.id)
        if about is None:
            return f"<agent {self.id}, dead>"
        fields = [f" {name}={_brief(value)}" for name, value in about["fields"].items()]
        return f"<{about['kind']} {self.id} at {_brief(about['pos'])}{''.join(fields[:8])}>"


@cache
def _link_calls() -> type:
    from sandbox.api.links.link import LinkCalls

    return LinkCalls


def _brief(value: Any) -> str:
    if isinstance(value, Vec):
        return f"({', '.join(map(_brief, value))})"
    if isinstance(value, np.ndarray):  # whose own takes several lines
        value = value.tolist()
    text = repr(float(f"{value:.4g}")) if isinstance(value, float) else repr(value)
    return text if len(text) <= 40 else text[:39] + "…"


def spelt(name: str) -> str:
    return "colour" if name == "color" else name


def finder(engine: Engine) -> Any:
    return lambda id_: Agent(engine, id_) if engine.inspection.locate(id_) else None


def native(engine: Engine, value: Any) -> Any:
    """Refuses another world's agent, whose id would stand for somebody else here."""
    if isinstance(value, Agent) and value._engine is not engine:
        raise InputError(f"agent {value.id} lives in another world; keep its id instead")
    return value


def inward(engine: Engine, value: Any) -> Any:
    """An argument, as agents' own code would pass it."""
    if isinstance(native(engine, value), Agent):
        return engine.inspection.other(*value._locate())
    return value


def outward(engine: Engine, value: Any) -> Any:
    if isinstance(value, list):
        return [outward(engine, item) for item in value]
    return Agent(engine, value.id) if isinstance(value, RowAgent) else value
