"""Links, as an agent's code sees them. Both tiers run this."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from sandbox.behaviour.runtime import AnyAgent, Shared
from sandbox.compiler.runtime.lanes import prefetch
from sandbox.compiler.runtime.markers import compiling, declared, interpreted, unchecked, users_line
from sandbox.compiler.runtime.records import Handle
from sandbox.engine.store.calls.notes import READ
from sandbox.engine.store.calls.turns import CALL, OF_OTHERS
from sandbox.engine.store.links.adjacency import find, gather_linked
from sandbox.engine.store.links.table import LinkTable

if TYPE_CHECKING:
    from sandbox.engine.agent.context import AgentContext


class RowLink(Handle, Shared):
    """A link. Its fields are read and written as another agent's are."""

    __slots__ = ()
    _context: ClassVar[AgentContext]
    _table: ClassVar[LinkTable]

    @property
    @unchecked
    def _own_row(self) -> int:
        """Machine code tells handles apart by `_row` alone, so that has the table's key too."""
        return self._row - self._table.pairs.key

    @unchecked
    def _end(self, side: int) -> Any:
        return self._context.meanings.agent(self._table.adjacency.ends[2 * self._own_row + side])

    @property
    def a(self) -> Any:
        """The agent that it leads from; without a direction, the one with the lower id."""
        return self._end(0)

    @property
    def b(self) -> Any:
        """The agent at its other end."""
        return self._end(1)

    @property
    def kind(self) -> str:
        """The name of its kind."""
        return self._table.name

    def _has(self, name: str) -> bool:
        return name in self._table.columns or name in ("a", "b", "kind", "colour", "color")

    def __getattr__(self, name: str) -> Any:
        column = self._table.columns.get(_spelt(name))
        if column is not None:
            return self._context.read(column, self._own_row)
        if _spelt(name) == "colour":
            return ""
        raise self._table.missing(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._context.outbox.put(self._table, _spelt(name), self._own_row, value)

    def _add(self, name: str, value: Any, negated: bool) -> None:
        self._context.outbox.add(self._table, _spelt(name), self._own_row, value, negated)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowLink) and self._row == other._row

    def __hash__(self) -> int:
        return int(self._table.ids[self._own_row])

    def __repr__(self) -> str:
        return f"<{self._table.describe(*self._table.ends(self._own_row))}>"


def _spelt(name: str) -> str:
    return "colour" if name == "color" else name


class AgentLinks:
    """The calls for one kind of link. Only its two ends can change a link.

    So a first run knows one by the row of the end that is not `me`, and all of its own by its own.
    """

    def __init__(self, context: AgentContext, table: LinkTable) -> None:
        self.context, self.table, self.adjacency = context, table, table.adjacency
        self.state, self.roster, self.worker = context.state, context.state.roster, context.worker
        self.directed, self.pairs = table.directed, table.pairs
        own = {"__slots__": (), "__module__": __name__, "__doc__": RowLink.__doc__}
        self.handle = type("Link", (RowLink,), own | {"_context": context, "_table": table})

    @unchecked
    def linked(self, agent: Any, incoming: bool) -> list[Any]:
        context, row, side = self.context, agent._row, 1 if self.directed and incoming else 0
        if not self.directed or (row == self.worker.running[0]) != side:
            self._note_read(row)
        context.directory.refresh()
        found, agent_id = self.worker.found, self.roster.ids[row]
        n = gather_linked(self.adjacency, context.directory, found, agent_id, side)
        if compiling():
            self._look_ahead(n)
        return context.everyone._listed(n)

    @unchecked
    def _look_ahead(self, n: int) -> None:
        """They may be anywhere in memory, so fetch at once the fields that the program uses."""
        for kind in self.context.everyone.kinds:
            for column in kind.columns.values():
                used = declared(column, READ) or declared(column, OF_OTHERS)
                if used and not column.type.mutable:
                    for i in range(n):
                        row = self.worker.found.spare[i] - kind.base
                        prefetch(column.seen, row * column.type.width)

    @unchecked
    def link_to(self, agent: Any, other: Any) -> Any:
        context, ids, me = self.context, self.roster.ids, self.worker.running[0]
        near, far = agent._row, self._row_of(other, "link_to")
        if near == far:
            return None
        if near == me or (far == me and not self.directed):
            self._note_read(near + far - me)
        row = find(self.adjacency, ids[near], ids[far])
        if row < 0 or (context.in_turn and context.agent_at(far) is None):
            return None
        return self.handle(self.pairs.key + row)

    @unchecked
    def link(self, me: Any, other: Any, /, **fields: Any) -> None:
        outbox, ids, far = self.context.outbox, self.roster.ids, self._row_of(other, "link")
        if far == me._row:
            raise ValueError("an agent cannot link to itself")
        if self.context.in_turn:
            row = self.table.connect(me.id, ids[far], self.state.turns.counters[CALL])
            for name, value in fields.items():
                outbox.put(self.table, _spelt(name), row, value)
            return
        self._send(me, far, True)
        for name, value in fields.items():
            row = find(self.adjacency, me.id, ids[far])
            if row >= 0:
                outbox.put(self.table, _spelt(name), row, value)
            else:
                outbox.attach(self.table, _spelt(name), value)

    @unchecked
    def unlink(self, me: Any, other: Any) -> None:
        far = self._row_of(other, "unlink")
        if self.context.in_turn:
            self.table.disconnect(me.id, self.roster.ids[far], self.state.turns.counters[CALL])
        elif far != me._row:
            self._send(me, far, False)
            for column in self.table.columns.values():
                if self.state.semantics > 1 and declared(column, READ):
                    row = find(self.adjacency, me.id, self.roster.ids[far])
                    if row >= 0:
                        self.worker.notes.change_if_read(column.key + row, column)
                        if column.type.mutable:
                            self.context.outbox.shared.kill(column, row)

    @unchecked
    def _note_read(self, row: int) -> None:
        if not self.context.in_turn:
            self.worker.notes.read_link(self.pairs.key + row, self.pairs)

    @unchecked
    def _send(self, me: Any, far: int, made: bool) -> None:
        worker, state = self.worker, self.state
        at = worker.note(state.channels.number("link", self.table, ""), far)
        worker.words[at], worker.words[at + 1] = int(made), me._row
        worker.words[at + 2] = self.context.strings.code(users_line())
        if state.semantics > 1:
            worker.notes.change_link(self.pairs, far)

    def _row_of(self, other: Any, call: str) -> int:
        if isinstance(other, Handle) and isinstance(other, AnyAgent):
            return other._row
        return self._row_by_id(other, call)

    @interpreted
    def _row_by_id(self, other: Any, call: str) -> int:
        if not isinstance(other, AnyAgent):
            raise no_agent(call, other)
        self.context.directory.refresh()
        if (row := self.context.directory.find(other.id)) < 0:
            raise ValueError(f"agent {other.id} is no longer alive")
        return row


def no_agent(call: str, given: Any) -> TypeError:
    hint = ""
    if given is None:
        hint = "; a query that finds nobody gives None, as does a field whose agent has died"
    elif isinstance(given, int):
        hint = f"; for an id, use world.agent({given})"
    elif isinstance(given, str):
        hint = "; the kind comes second"
    elif hasattr(type(given), "__len__") and not isinstance(given, tuple):
        return TypeError(f"{call}() takes one agent; go through several with `for`")
    return TypeError(f"{call}() takes an agent, not {given!r}{hint}")
