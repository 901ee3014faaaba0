"""What agents' code reaches a world through, while they go one at a time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sandbox.compiler.runtime.markers import constant, declare, unchecked
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.agent.turns.lookups import RerunGroup, RoundGroup
from sandbox.engine.agent.turns.outboxes import RerunOutbox, RoundOutbox
from sandbox.engine.agent.views.direct import DirectAccess
from sandbox.engine.store.calls.turns import TURN, USED
from sandbox.engine.store.columns import Column
from sandbox.engine.store.field_types import Meanings
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State


class RerunContext(AgentContext):
    group_class, outbox_class, in_turn = RerunGroup, RerunOutbox, True
    everyone: RerunGroup
    inits: Callable[[Kind, bool], Any]  # a kind's `init` or None, for the compiler or for Python

    def __init__(self, state: State, mistakes: Mistakes) -> None:
        super().__init__(state, mistakes)
        self.turns, self.meanings = state.turns, Meanings(state.strings, self._held)
        self.outbox, self.direct = self.outbox_class(self), DirectAccess(self.meanings, self._give)

    @unchecked
    def read(self, column: Column, row: int) -> Any:
        declare(column, USED)
        if column.type.mutable:
            return self.container(column, row)
        return column.type.read(column.data, row, self.meanings)

    def _before_write(self, column: Column) -> None:
        self.turns.may_write(column)

    def note_read(self, thing: int, column: Column) -> None:
        """Nothing can clash."""

    def note_whole_read(self, column: Column) -> None: ...

    @unchecked
    def agent_at(self, row: int) -> Any:
        if row < 0 or (self.everyone.hides(row) and row != self.worker.running[0]):
            return None
        return self.everyone.agents[row]

    @unchecked
    def _held(self, id_: int) -> Any:
        """A field keeps one that the call itself has killed, for `me.prey.die()` and the like."""
        self.directory.refresh()
        row, turns = self.directory.find(id_), self.turns
        if row >= 0 and self.everyone.hides(row) and turns.killed_in[row] == turns.counters[TURN]:
            return self.everyone.agents[row]
        return self.agent_at(row)

    @unchecked
    def is_free(self, cell: int) -> bool:
        if self.cells.is_free(cell):
            return True
        return self.cells.has_room(cell, False) and self.everyone.hides(self.cells.holder(cell) - 1)

    @constant
    def init_of(self, kind: Kind, to_compile: bool) -> Any:
        return self.inits(kind, to_compile)


class RoundContext(RerunContext):
    group_class, outbox_class = RoundGroup, RoundOutbox
