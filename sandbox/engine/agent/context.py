"""What `me`, other agents and `world` reach one world through. To the compiler it is a constant."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any, ClassVar

from sandbox.compiler.runtime.markers import compiling, constant, hand_over, refuse, unchecked
from sandbox.engine.agent.lookups import Group
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.agent.outbox import Outbox, is_for_a_vec
from sandbox.engine.agent.stream import Stream
from sandbox.engine.agent.views.direct import DirectAccess
from sandbox.engine.store.columns import Column
from sandbox.engine.store.field_types import IN_FORMAT_1, Meanings, is_mixed, unmixed
from sandbox.engine.store.heap.storing import is_stored_at
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.space.vec import Vec


class AgentContext:
    """This one is for first runs, in which all go at once."""

    group_class: ClassVar[type[Group]] = Group
    in_turn: ClassVar[bool] = False
    world: Any
    everyone: Group  # these follow the kinds that there are
    groups: dict[str | None, Group]
    other_classes: tuple[Any, ...]
    me_classes: dict[Kind, Any]
    link_calls: dict[str, Any]

    def __init__(self, state: State, mistakes: Mistakes) -> None:
        self.state, self.space, self.clock = state, state.space, state.clock
        self.strings, self.mistakes = state.strings, mistakes
        self.meanings = Meanings(state.strings, self.agent)
        self.outbox = Outbox(state, self.mistakes, self.meanings)
        self.cells, self.claims, self.directory = state.cells, state.claims, state.directory
        self.layers, self.vars, self.worker = state.layers, state.vars, state.workers[0]
        self.notes, self.stream = self.worker.notes, Stream(state)
        offsets = itertools.product((-1, 0, 1), repeat=self.space.dims)
        self.steps = tuple(Vec(*step[::-1]) for step in offsets if any(step))
        self.direct = DirectAccess(self.meanings, self._give)
        # Format 1, and code that is not a behaviour's, have whole copies in place of views.
        self.copying = False
        self.borrowed: dict[tuple[Column, int], Any] = {}

    def end_call(self, keep: bool = True) -> None:
        """Take in the containers that it has had."""
        try:
            for (column, i), value in self.borrowed.items() if keep else ():
                column.type.write(column.data, i * column.type.width, value, self.strings)
            self.direct.end(keep)
        finally:
            self.borrowed.clear()
            self.outbox.shared.end(keep)
        self.notes.end_call()

    def _give(self, column: Column, row: int, address: int) -> None:
        self._before_write(column)
        column.data[row] = address

    def _before_write(self, column: Column) -> None:
        column.open()

    def note_whole_read(self, column: Column) -> None:
        self.notes.whole_layers.add(column)

    # The rest runs in both tiers.

    def container(self, column: Column, row: int) -> Any:
        """One that the call may change at once."""
        if self.state.semantics == 1:
            refuse(IN_FORMAT_1)
        elif compiling() or not self.copying:
            return self.direct.field(column, row)
        if (column, row) not in self.borrowed:
            self._before_write(column)
            self.borrowed[column, row] = column.type.read(column.data, row, self.meanings)
        return self.borrowed[column, row]

    @unchecked
    def holds(self, column: Column, row: int, value: Any) -> bool:
        """Whether that is the very container, as after `+=`. If not, a copy of it is forgotten."""
        if not compiling() and (column, row) in self.borrowed:
            if self.borrowed[column, row] is value:
                return True
            del self.borrowed[column, row]
        return is_stored_at(value, self.state.heap, column.data[row])

    @unchecked
    def read(self, column: Column, row: int) -> Any:
        """A shared value."""
        if column.type.mutable and self.state.semantics > 1:
            return self.outbox.shared.field(column, row)
        if column.type.mutable:
            refuse(IN_FORMAT_1)
        self.notes.read(column.key + row, column)
        return column.type.read(column.seen, row, self.meanings)

    def note_read(self, thing: int, column: Column) -> None:
        self.notes.read(thing, column)

    def group(self, kind: str | None) -> Group:
        found = self.groups.get(kind)
        if found is None:
            raise self._no_kind(self.state.kind, kind)
        return found

    def links(self, kind: str) -> Any:
        found = self.link_calls.get(kind) if isinstance(kind, str) else None
        if found is None:
            raise self._no_kind(self.state.links.named, kind)
        return found

    @constant
    def is_field(self, name: str) -> bool:
        return any(name in kind.columns for kind in self.state.kinds.values())

    def _no_kind(self, find: Callable[[Any], object], kind: Any) -> Exception:
        try:
            find(kind)
        except Exception as error:
            return error
        return LookupError(kind)

    def kind(self, name: str) -> Kind:
        return self.group(name).kinds[0]

    def agent(self, id_: int) -> Any:
        self.directory.refresh()
        return self.agent_at(self.directory.find(id_))

    def agent_at(self, row: int) -> Any:
        return self.everyone.agents[row] if row >= 0 else None

    def is_free(self, cell: int) -> bool:
        return self.cells.is_free(cell)

    def create(self, agent: Any, name: str, value: Any) -> None:
        """Set a field that is new, or too narrow for the value."""
        if not compiling():
            setattr(agent, name, agent._kind.admit(name, value)[1])
        elif is_mixed(value):
            setattr(agent, name, unmixed(value))
        elif is_for_a_vec(agent._kind, name, value):
            setattr(agent, name, Vec(value))
        else:
            hand_over("the field is new, or needs a wider type")
