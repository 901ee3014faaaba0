"""Joins agents' code to one world's columns.

The classes that a behaviour meets are made here for each world, with a property for each field.
To the compiler they are constants, so a field's name costs nothing at run time.
"""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

from sandbox.compiler.runtime.markers import compiling, interpreted, unchecked
from sandbox.compiler.runtime.records import Handles
from sandbox.engine.agent.agents import Anyone, Other, RowAgent
from sandbox.engine.agent.lookups import Group
from sandbox.engine.agent.me import Me
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.agent.outbox import Outbox, leave_to_python
from sandbox.engine.agent.world import AgentVars, AgentWorld, Layer
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.containers import freeze, thaw
from sandbox.engine.store.roster import Kind
from sandbox.space.vec import Vec

if TYPE_CHECKING:
    from sandbox.engine.store.state import State

_UNSET = dict.fromkeys(types.FIXED, "")


class AgentClasses:
    def __init__(self, state: State) -> None:
        self.state, self.space, self.clock = state, state.space, state.clock
        self.strings, self.mistakes = state.strings, Mistakes(state)
        self.outbox = Outbox(state, self.mistakes)
        self.cells, self.claims, self.directory = state.cells, state.claims, state.directory
        self.layers, self.vars, self.worker = state.layers, state.vars, state.workers[0]
        offsets = itertools.product((-1, 0, 1), repeat=self.space.dims)
        self.steps = tuple(Vec(*step[::-1]) for step in offsets if any(step))
        self.place_type = types.VECTORS[self.space.dims, not self.space.grid]
        self.borrowed: dict[tuple[Column, int], Any] = {}  # containers that `me` may be changing
        self.me_classes: dict[Kind, type[Me]] = {}
        self._other_classes: dict[Kind, type[Other]] = {}
        vars_ = self._subclass(AgentVars)()
        self.world = self._subclass(AgentWorld, vars=vars_, wall=Layer(self, "wall"))()
        self.cast()

    def _subclass(self, base: type, **attributes: Any) -> Any:
        state = self.state
        shared = {"_classes": self, "_space": state.space, "_roster": state.roster}
        shared |= {"_worker": self.worker, "_clock": state.clock}
        own = {"__slots__": (), "__module__": __name__, "__doc__": base.__doc__}
        return type(base.__name__, (base,), own | shared | attributes)

    def cast(self) -> None:
        """Make the classes and groups for the kinds that there are now."""
        kinds = list(self.state.kinds.values())
        for kind in kinds:
            if kind not in self.me_classes:
                self.me_classes[kind] = self._subclass(
                    Me, _kind=kind, _setters={"pos": Me._move}, **_UNSET
                )
                self._other_classes[kind] = self._subclass(
                    Other, _kind=kind, _setters={"pos": _put_at}, **_UNSET
                )
        classes = self.other_classes = tuple(self._other_classes[kind] for kind in kinds)
        roster = self.state.roster
        anyone = classes[0] if len(kinds) == 1 else self._subclass(Anyone)
        self.everyone = Group(
            self.state, kinds, Handles(anyone, lambda row: classes[roster.kind_of[row]](row))
        )
        self.groups: dict[str | None, Group] = {None: self.everyone}
        for kind, cls in zip(kinds, classes, strict=True):
            self.groups[kind.name] = (
                Group(self.state, [kind], Handles(cls)) if kinds[1:] else self.everyone
            )

    def forget_rows(self) -> None:
        for group in self.groups.values():
            group.agents.clear()

    def expose(self, table: Table, name: str) -> None:
        """Follow the coming, going or change of a column."""
        column = table.columns.get(name)
        if table is self.layers and name != "wall":
            _set_or_delete(type(self.world), name, column and Layer(self, name))
        elif isinstance(table, Kind):
            pairs = (
                (self.me_classes[table], _own_access),
                (self._other_classes[table], _others_access),
            )
            for cls, access in pairs:
                getter, setter = access(self, table, column) if column else (None, None)
                _set_or_delete(cls, name, property(getter) if getter else _UNSET.get(name))
                cls._setters = {
                    key: each for key, each in (cls._setters | {name: setter}).items() if each
                }

    # The rest runs in both tiers.

    def group(self, kind: str | None) -> Group:
        found = self.groups.get(kind)
        if found is None:
            raise self._no_kind(kind)
        return found

    def _no_kind(self, kind: Any) -> Exception:
        try:
            self.state.kind(kind)
        except Exception as error:
            return error
        return LookupError(kind)

    def kind(self, name: str) -> Kind:
        return self.group(name).kinds[0]

    def agent(self, id_: int) -> Any:
        self.directory.refresh()
        row = self.directory.find(id_)
        return self.everyone.agents[row] if row >= 0 else None

    def read(self, column: Column, i: int) -> Any:
        if isinstance(column.type, types.Container):
            column.type.fits(None)  # refuses to compile
            return self._thawed(column.seen[i])
        return column.type.read(column.seen, i, self.state)

    @interpreted
    def _thawed(self, frozen: Any) -> Any:
        return thaw(frozen, self.agent)

    def create(self, agent: RowAgent, name: str, value: Any) -> None:
        """Set a field that is new, or too narrow for the value."""
        if compiling():
            leave_to_python(agent._kind, name, value)
        else:
            setattr(agent, name, agent._kind.admit(name, value)[1])

    def return_borrowed(self) -> None:
        """Store the containers that the call just ended has had in its hands."""
        borrowed, self.borrowed = self.borrowed, {}
        for (column, i), value in borrowed.items():
            column.data[i] = freeze(value)


def _set_or_delete(cls: type, name: str, value: Any) -> None:
    if value is not None:
        setattr(cls, name, value)
    elif name in vars(cls):
        delattr(cls, name)


def _put_at(other: Other, place: Any) -> None:
    other._classes.outbox.move(other, place)


def _own_access(classes: AgentClasses, kind: Kind, column: Column) -> tuple[Any, Any]:
    name, type_, state, strings = column.name, column.type, classes.state, classes.strings
    read, write, fits, width = type_.read, type_.write, type_.fits, type_.width

    @unchecked
    def get(me: Me) -> Any:
        return read(column.data, me._row - kind.base, state)

    @unchecked
    def set_(me: Me, value: Any) -> None:
        if not fits(value):
            classes.create(me, name, value)
            return
        if compiling() or column.draft is None:
            column.open()
        write(column.data, (me._row - kind.base) * width, value, strings)

    def set_colour(me: Me, value: Any) -> None:
        classes.mistakes.colour(value)
        set_(me, value)

    def get_container(me: Me) -> Any:
        fits(None)  # refuses to compile
        key = column, me._row - kind.base
        if key not in classes.borrowed:
            column.open()
            classes.borrowed[key] = thaw(column.data[key[1]], classes.agent)
        return classes.borrowed[key]

    def set_container(me: Me, value: Any) -> None:
        if not fits(value):
            classes.create(me, name, value)
        elif classes.borrowed.get(key := (column, me._row - kind.base)) is not value:
            column.open()
            column.data[key[1]] = freeze(value)
            classes.borrowed.pop(key, None)

    if isinstance(type_, types.Container):
        return get_container, set_container
    return get, set_colour if type_ is types.COLOUR else set_


def _others_access(classes: AgentClasses, kind: Kind, column: Column) -> tuple[Any, Any]:
    read, state = column.type.read, classes.state

    @unchecked
    def get(other: Other) -> Any:
        return read(column.seen, other._row - kind.base, state)

    def get_container(other: Other) -> Any:
        return classes.read(column, other._row - kind.base)

    def set_(other: Other, value: Any) -> None:
        classes.outbox.put(kind, column.name, other._row - kind.base, value)

    return get_container if isinstance(column.type, types.Container) else get, set_
