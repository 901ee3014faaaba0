"""Joins agents' code to one world's columns.

The classes that a behaviour meets are made here for each world, with a property for each field.
To the compiler they are constants, so a field's name costs nothing at run time.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import Any

from sandbox.compiler.runtime.markers import compiling, declare, row_copy, unchecked
from sandbox.compiler.runtime.records import Handles
from sandbox.engine.agent.agents import Anyone, Other
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.links import AgentLinks
from sandbox.engine.agent.me import Me
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.agent.turns.contexts import RerunContext, RoundContext
from sandbox.engine.agent.world import AgentVars, AgentWorld, Layer
from sandbox.engine.store import field_types as types
from sandbox.engine.store.calls.turns import OF_OTHERS
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State

OWN = "own"  # declared of a column in which an agent uses its own row
_UNSET = dict.fromkeys(types.FIXED, "")


class Mode(Enum):
    """How agents' calls go. Each has classes of its own, so machine code is made for just one."""

    TOGETHER = AgentContext
    RERUN = RerunContext
    ROUND = RoundContext


class Modes:
    """A world's classes for each mode, made when they are first wanted."""

    def __init__(self, state: State, inits: Callable[[Kind, bool], Any]) -> None:
        self._state, self._inits, self.mistakes = state, inits, Mistakes(state)
        self._made: dict[Mode, AgentClasses] = {}
        self._lock = threading.RLock()  # the compiler's thread may be the first to want one
        state.on_kinds = partial(self._tell, AgentClasses.follow_kinds)
        state.on_layout = partial(self._tell, AgentClasses.forget_rows)
        state.schema.on_column = partial(self._tell, AgentClasses.expose)
        state.schema.on_colour = self.mistakes.colour

    def __getitem__(self, mode: Mode) -> AgentClasses:
        with self._lock:
            if mode not in self._made:
                context = mode.value(self._state, self.mistakes)
                context.inits = self._inits
                self._made[mode] = AgentClasses(context, mode)
            return self._made[mode]

    def _tell(self, follow: Callable[..., None], *change: Any) -> None:
        with self._lock:
            for classes in self._made.values():
                follow(classes, *change)


class AgentClasses:
    def __init__(self, context: AgentContext, mode: Mode) -> None:
        self.state, self.context, self.mode = context.state, context, mode
        self.me_classes: dict[Kind, type[Me]] = {}
        self._other_classes: dict[Kind, type[Other]] = {}
        self._groups: dict[Kind, Any] = {}
        vars_ = self._subclass(AgentVars)()
        self.world = self._subclass(AgentWorld, vars=vars_, wall=Layer(context, "wall"))()
        context.world, context.me_classes = self.world, self.me_classes
        self.follow_kinds()
        for table in (self.state.layers, *self.state.kinds.values()):
            for name in list(table.columns):
                self.expose(table, name)

    def _subclass(self, base: type, **attributes: Any) -> Any:
        state = self.state
        shared = {"_context": self.context, "_space": state.space, "_roster": state.roster}
        shared |= {"_worker": state.workers[0], "_clock": state.clock}
        own = {"__slots__": (), "__module__": __name__, "__doc__": base.__doc__}
        return type(base.__name__, (base,), own | shared | attributes)

    def follow_kinds(self) -> None:
        """Make the classes and groups for the kinds that there are now."""
        context, kinds = self.context, list(self.state.kinds.values())
        for kind in kinds:
            if kind not in self.me_classes:
                self.me_classes[kind] = self._subclass(
                    Me, _kind=kind, _setters={"pos": Me._move}, **_UNSET
                )
                self._other_classes[kind] = cls = self._subclass(
                    Other, _kind=kind, _setters={"pos": _put_at}, **_UNSET
                )
                self._groups[kind] = context.group_class(self.state, [kind], Handles(cls))
        classes = context.other_classes = tuple(self._other_classes[kind] for kind in kinds)
        roster = self.state.roster
        anyone = classes[0] if len(kinds) == 1 else self._subclass(Anyone)
        context.everyone = context.group_class(
            self.state, kinds, Handles(anyone, lambda row: classes[roster.kind_of[row]](row))
        )
        context.groups = {None: context.everyone}
        for kind in kinds:
            context.groups[kind.name] = self._groups[kind] if len(kinds) > 1 else context.everyone
        tables = self.state.links.tables
        context.link_calls = {name: AgentLinks(context, each) for name, each in tables.items()}

    def forget_rows(self) -> None:
        for group in (self.context.everyone, *self._groups.values()):
            group.agents.clear()

    def expose(self, table: Table, name: str) -> None:
        """Follow the coming, going or change of a column."""
        column = table.columns.get(name)
        if table is self.state.layers and name != "wall":
            _set_or_delete(type(self.world), name, column and Layer(self.context, name))
        elif isinstance(table, Kind) and table in self.me_classes:
            pairs = (
                (self.me_classes[table], _others_access if self.context.in_turn else _own_access),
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
        if compiling():
            declare(column, OWN)
            return read(row_copy(column, width, "seen"), 0, meanings)
        return read(column.data, me._row - kind.base, meanings)

    @unchecked
    def set_(me: Me, value: Any) -> None:
        if not fits(value):
            context.create(me, name, value)
            return
        if compiling() and not type_.mutable:
            column.open_empty()
            declare(column, OWN)
            write(row_copy(column, width, "seen", "data"), 0, value, strings)
            return
        if compiling() or column.draft is None:
            column.open()
        write(column.data, (me._row - kind.base) * width, value, strings)

    def set_colour(me: Me, value: Any) -> None:
        context.mistakes.colour(value)
        set_(me, value)

    @unchecked
    def get_container(me: Me) -> Any:
        return context.container(column, me._row - kind.base)

    @unchecked
    def set_container(me: Me, value: Any) -> None:
        if not context.holds(column, me._row - kind.base, value):
            set_(me, value)

    if type_.mutable:
        return get_container, set_container
    return get, set_colour if type_ is types.COLOUR else set_


def _others_access(context: AgentContext, kind: Kind, column: Column) -> tuple[Any, Any]:
    read, meanings, notes, key = column.type.read, context.meanings, context.notes, column.key

    @unchecked
    def get(other: Other) -> Any:
        if compiling() and not other._is_me:
            declare(column, OF_OTHERS)
        return context.read(column, other._row - kind.base)

    @unchecked
    def get_directly(other: Other) -> Any:
        """The same, written out, since the interpreter spends most of many a model's time here."""
        row = other._row - kind.base
        notes.read(key + row, column)
        return read(column.seen, row, meanings)

    def set_(other: Other, value: Any) -> None:
        context.outbox.put(kind, column.name, other._row - kind.base, value)

    return get if context.in_turn or column.type.mutable else get_directly, set_
