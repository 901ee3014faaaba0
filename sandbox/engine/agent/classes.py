"""Joins agents' code to one world's columns.

The classes that a behaviour meets are made here for each world, with a property for each field.
To the compiler they are constants, so a field's name costs nothing at run time.
"""

from __future__ import annotations

from typing import Any

from sandbox.compiler.runtime.markers import compiling, unchecked
from sandbox.compiler.runtime.records import Handles
from sandbox.engine.agent.agents import Anyone, Other
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.lookups import Group
from sandbox.engine.agent.me import Me
from sandbox.engine.agent.world import AgentVars, AgentWorld, Layer
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State

_UNSET = dict.fromkeys(types.FIXED, "")


class AgentClasses:
    def __init__(self, state: State) -> None:
        self.state, self.context = state, AgentContext(state)
        self.me_classes: dict[Kind, type[Me]] = {}
        self._other_classes: dict[Kind, type[Other]] = {}
        vars_ = self._subclass(AgentVars)()
        self.world = self._subclass(AgentWorld, vars=vars_, wall=Layer(self.context, "wall"))()
        self._follow_kinds()
        state.on_kinds, state.on_layout = self._follow_kinds, self._forget_rows
        state.schema.on_column, state.schema.on_colour = self._expose, self.context.mistakes.colour

    def _subclass(self, base: type, **attributes: Any) -> Any:
        state = self.state
        shared = {"_context": self.context, "_space": state.space, "_roster": state.roster}
        shared |= {"_worker": state.workers[0], "_clock": state.clock}
        own = {"__slots__": (), "__module__": __name__, "__doc__": base.__doc__}
        return type(base.__name__, (base,), own | shared | attributes)

    def _follow_kinds(self) -> None:
        """Make the classes and groups for the kinds that there are now."""
        context, kinds = self.context, list(self.state.kinds.values())
        for kind in kinds:
            if kind not in self.me_classes:
                self.me_classes[kind] = self._subclass(
                    Me, _kind=kind, _setters={"pos": Me._move}, **_UNSET
                )
                self._other_classes[kind] = self._subclass(
                    Other, _kind=kind, _setters={"pos": _put_at}, **_UNSET
                )
        classes = context.other_classes = tuple(self._other_classes[kind] for kind in kinds)
        roster = self.state.roster
        anyone = classes[0] if len(kinds) == 1 else self._subclass(Anyone)
        context.everyone = Group(
            self.state, kinds, Handles(anyone, lambda row: classes[roster.kind_of[row]](row))
        )
        context.groups = {None: context.everyone}
        for kind, cls in zip(kinds, classes, strict=True):
            context.groups[kind.name] = (
                Group(self.state, [kind], Handles(cls)) if kinds[1:] else context.everyone
            )

    def _forget_rows(self) -> None:
        for group in self.context.groups.values():
            group.agents.clear()

    def _expose(self, table: Table, name: str) -> None:
        """Follow the coming, going or change of a column."""
        column = table.columns.get(name)
        if table is self.state.layers and name != "wall":
            _set_or_delete(type(self.world), name, column and Layer(self.context, name))
        elif isinstance(table, Kind):
            pairs = (
                (self.me_classes[table], _own_access),
                (self._other_classes[table], _others_access),
            )
            for cls, access in pairs:
                getter, setter = access(self.context, table, column) if column else (None, None)
                _set_or_delete(cls, name, property(getter) if getter else _UNSET.get(name))
                cls._setters = {
                    key: each for key, each in (cls._setters | {name: setter}).items() if each
                }


def _set_or_delete(cls: type, name: str, value: Any) -> None:
    if value is not None:
        setattr(cls, name, value)
    elif name in vars(cls):
        delattr(cls, name)


def _put_at(other: Other, place: Any) -> None:
    other._context.outbox.move(other, place)


def _own_access(context: AgentContext, kind: Kind, column: Column) -> tuple[Any, Any]:
    name, type_, meanings, strings = column.name, column.type, context.meanings, context.strings
    read, write, fits, width = type_.read, type_.write, type_.fits, type_.width

    @unchecked
    def get(me: Me) -> Any:
        return read(column.data, me._row - kind.base, meanings)

    @unchecked
    def set_(me: Me, value: Any) -> None:
        if not fits(value):
            context.create(me, name, value)
            return
        if compiling() or column.draft is None:
            column.open()
        write(column.data, (me._row - kind.base) * width, value, strings)

    def set_colour(me: Me, value: Any) -> None:
        context.mistakes.colour(value)
        set_(me, value)

    def borrow(me: Me) -> Any:
        if compiling():
            return get(me)
        key = column, me._row - kind.base
        if key not in context.borrowed:
            column.open()
            context.borrowed[key] = get(me)
        return context.borrowed[key]

    def set_borrowed(me: Me, value: Any) -> None:
        key = column, me._row - kind.base
        if compiling() or not fits(value):
            set_(me, value)
        elif context.borrowed.get(key) is not value:
            set_(me, value)
            context.borrowed.pop(key, None)

    if type_.mutable:
        return borrow, set_borrowed
    return get, set_colour if type_ is types.COLOUR else set_


def _others_access(context: AgentContext, kind: Kind, column: Column) -> tuple[Any, Any]:
    read, meanings = column.type.read, context.meanings

    @unchecked
    def get(other: Other) -> Any:
        return read(column.seen, other._row - kind.base, meanings)

    def set_(other: Other, value: Any) -> None:
        context.outbox.put(kind, column.name, other._row - kind.base, value)

    return get, set_
