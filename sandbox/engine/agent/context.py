"""What `me`, other agents and `world` reach one world through. To the compiler it is a constant."""

from __future__ import annotations

import itertools
from typing import Any

from sandbox.compiler.runtime.markers import compiling
from sandbox.engine.agent.lookups import Group
from sandbox.engine.agent.mistakes import Mistakes
from sandbox.engine.agent.outbox import Outbox, leave_to_python
from sandbox.engine.agent.stream import Stream
from sandbox.engine.store.columns import Column
from sandbox.engine.store.field_types import Meanings
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.space.vec import Vec


class AgentContext:
    everyone: Group  # these three follow the kinds that there are
    groups: dict[str | None, Group]
    other_classes: tuple[Any, ...]

    def __init__(self, state: State) -> None:
        self.state, self.space, self.clock = state, state.space, state.clock
        self.strings, self.mistakes = state.strings, Mistakes(state)
        self.meanings = Meanings(state.strings, self.agent)
        self.outbox = Outbox(state, self.mistakes, self.meanings)
        self.cells, self.claims, self.directory = state.cells, state.claims, state.directory
        self.layers, self.vars, self.worker = state.layers, state.vars, state.workers[0]
        self.stream = Stream(state)
        offsets = itertools.product((-1, 0, 1), repeat=self.space.dims)
        self.steps = tuple(Vec(*step[::-1]) for step in offsets if any(step))
        self.borrowed: dict[tuple[Column, int], Any] = {}  # values that `me` may be changing

    def return_borrowed(self) -> None:
        """Store those that the call just ended has had."""
        borrowed, self.borrowed = self.borrowed, {}
        for (column, i), value in borrowed.items():
            column.type.write(column.data, i * column.type.width, value, self.strings)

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

    def create(self, agent: Any, name: str, value: Any) -> None:
        """Set a field that is new, or too narrow for the value."""
        if compiling():
            leave_to_python(agent._kind, name, value)
        else:
            setattr(agent, name, agent._kind.admit(name, value)[1])
