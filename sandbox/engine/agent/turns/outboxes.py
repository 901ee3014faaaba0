"""What an agent does to others lands at once, while they go one at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sandbox.compiler.runtime.markers import compiling, declare, unchecked
from sandbox.engine.agent.outbox import Outbox
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column, Table
from sandbox.engine.store.effects import DIE, DRAWS
from sandbox.engine.store.roster import Kind
from sandbox.space.vec import Vec

if TYPE_CHECKING:
    from sandbox.engine.agent.turns.contexts import RerunContext

INIT_OF = "init"  # declared of a kind whose `init` is part of the program


class RerunOutbox(Outbox):
    """Writes and deaths are seen at once. Moves and births wait for update."""

    def __init__(self, context: RerunContext) -> None:
        super().__init__(context.state, context.mistakes, context.meanings)
        self.context, self.turns = context, context.state.turns

    def _deliver(self, verb: str, column: Column, target: int, value: Any) -> None:
        if verb == "set":
            self._write(column, target, value)
        else:
            Outbox._deliver(self, verb, column, target, value)

    @unchecked
    def _write(self, column: Column, target: int, value: Any) -> None:
        if column.type.mutable and self.context.holds(column, target, value):
            return
        self.turns.before_write(column, target)
        data, type_ = self.turns.data_of(column), column.type
        type_.write(data, target * type_.width, value, self.strings)

    def add(self, table: Table, name: str, target: int, value: Any, negated: bool) -> None:
        column = table.columns.get(name)
        if column is None and table is not self.state.vars:
            raise table.missing(name)
        if column is None and not compiling() and not types.FLOAT.fits(types.tidied(value)):
            column = table.admit(name, value)[0]
        total = 0 if column is None else self.context.read(column, target)
        if negated:
            total -= value
        else:
            total += value
        self.put(table, name, target, total)

    def move_self(self, me: Any, place: Vec) -> None:
        self.turns.before_waiting_move(me._row)
        Outbox.move_self(self, me, place)

    def kill(self, agent: Any) -> None:
        self.worker.note(DIE, agent._row)
        self.turns.kill(agent._kind, agent._row, False)


class RoundOutbox(RerunOutbox):
    def _deliver(self, verb: str, column: Column, target: int, value: Any) -> None:
        self._write(column, target, value)

    def kill(self, agent: Any) -> None:
        self.turns.kill(agent._kind, agent._row, True)

    def move_self(self, me: Any, place: Vec) -> None:
        self.turns.move(me._kind, me._row, place)

    def move(self, other: Any, place: Any) -> None:
        cell = self.space.place(place)
        if self.space.grid:
            self.mistakes.move(other.pos, place, cell)
        self.turns.move(other._kind, other._row, cell)

    def push(self, other: Any, by: Vec) -> None:
        self.move(other, other.pos + by)

    def spawn(self, parent: Any, kind: Kind, at: Any, /, **fields: Any) -> None:
        place = parent.pos if at is None else self.space.place(at)
        row = self.turns.bear(kind, place, at is None, self.state.clock.key)
        if row >= 0:
            if kind is not parent._kind:
                self._initialise(kind, row)
            self._endow(parent, kind, row - kind.base, **fields)

    def _initialise(self, kind: Kind, row: int) -> None:
        declare(kind, INIT_OF)
        init, worker = self.context.init_of(kind, compiling()), self.worker
        if init is not None:
            parent, drawn = worker.running[0], worker.counters[DRAWS]
            worker.begin(row)
            init(self.context.me_classes[kind](row), self.context.world)
            worker.running[0], worker.counters[DRAWS] = parent, drawn
