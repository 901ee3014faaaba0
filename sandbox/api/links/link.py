"""One link, and one agent's calls for its links."""

from __future__ import annotations

from typing import Any

from sandbox.api.agent import Agent, finder, native, spelt
from sandbox.api.refusals import BadName, refusing
from sandbox.engine import Engine, LinkTable, no_agent


class Link:
    """One link, known by its kind and its ends. It has its fields."""

    __slots__ = ("_engine", "_key")
    _engine: Engine
    _key: tuple[str, int, int]

    def __init__(self, engine: Engine, kind: str, a: int, b: int) -> None:
        object.__setattr__(self, "_engine", engine)
        object.__setattr__(self, "_key", (kind, a, b))

    @property
    def kind(self) -> str:
        """The name of its kind."""
        return self._key[0]

    @property
    def a(self) -> Agent:
        """The agent that it leads from; without a direction, the one with the lower id."""
        return Agent(self._engine, self._key[1])

    @property
    def b(self) -> Agent:
        """The agent at its other end."""
        return Agent(self._engine, self._key[2])

    def _locate(self) -> tuple[LinkTable, int]:
        kind, a, b = self._key
        table = self._engine.links.named(kind)
        if (row := table.find(a, b)) < 0:
            raise BadName(f"agents {a} and {b} are no longer linked")
        return table, row

    def _in_agents_code(self) -> Any:
        """What stands for it while agents' code runs, and None at other times."""
        if not self._engine.inspection.agents_are_running:
            return None
        self._locate()
        return self.a._as_other().link_to(self.b, self.kind)

    @refusing
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if link := self._in_agents_code():
            return getattr(link, name)
        engine, (table, row) = self._engine, self._locate()
        if column := table.columns.get(spelt(name)):
            return engine.edits.borrow(column, row, self._key, finder(engine))
        if spelt(name) == "colour":
            return ""
        raise table.missing(name)

    @refusing
    def __setattr__(self, name: str, value: Any) -> None:
        if link := self._in_agents_code():
            setattr(link, name, value)
        else:
            table, row = self._locate()
            table.write(slice(row, row + 1), spelt(name), native(self._engine, value))

    def _remove(self) -> None:
        _unlink(self._engine.links.named(self.kind), *self._key[1:])

    def __dir__(self) -> list[str]:
        return sorted({"a", "b", "kind", "colour", *self._engine.links.named(self.kind).columns})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Link) and (other._engine, other._key) == (self._engine, self._key)

    def __hash__(self) -> int:
        return hash(self._key[1:])

    def __deepcopy__(self, memo: Any = None) -> Link:
        return self

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        kind, a, b = self._key
        table = self._engine.links.named(kind)
        if table.find(a, b) < 0:
            return f"<{table.describe(a, b)}, removed>"
        fields = (f" {name}={getattr(self, name)!r:.40}" for name in list(table.columns)[:8])
        return f"<{table.describe(a, b)}{''.join(fields)}>"


def _unlink(table: LinkTable, a: int, b: int) -> None:
    if table.find(a, b) >= 0:
        table.keep()
        table.disconnect(a, b)
        table.tidy()


class LinkCalls:
    """A `setup` may make a million of these calls, so they go straight to the table."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._engine = agent, agent._engine

    def _ends(self, other: Any, call: str) -> tuple[int, int]:
        if not isinstance(native(self._engine, other), Agent):
            raise no_agent(call, other)
        self._agent._locate()
        other._locate()
        return self._agent.id, other.id

    @refusing
    def link(self, other: Any, kind: str = "link", **fields: Any) -> None:
        """Link to that agent, if it has not already, and set these fields of the link."""
        engine, (a, b) = self._engine, self._ends(other, "link")
        table = engine.links.named(kind)
        if a == b:
            raise ValueError("an agent cannot link to itself")
        if not fields and engine.in_transaction:
            table.keep()
            table.connect(a, b)
            return
        with engine.transaction:
            table.keep()
            row = table.connect(a, b)
            for name, value in fields.items():
                table.write(slice(row, row + 1), spelt(name), native(engine, value))

    @refusing
    def unlink(self, other: Any, kind: str = "link") -> None:
        """Remove its link to that agent, if it has one."""
        _unlink(self._engine.links.named(kind), *self._ends(other, "unlink"))

    @refusing
    def linked(self, kind: str = "link", incoming: bool = False) -> list[Agent]:
        """The agents at the other ends of its links, in id order; or of the links that lead in."""
        self._agent._locate()
        others = self._engine.links.named(kind).adjacency.others(self._agent.id, bool(incoming))
        return [Agent(self._engine, each) for each in others]

    @refusing
    def link_to(self, other: Any, kind: str = "link") -> Link | None:
        """Its link to that agent, or None."""
        table, (a, b) = self._engine.links.named(kind), self._ends(other, "link_to")
        if table.find(a, b) < 0:
            return None
        return Link(self._engine, kind, *((a, b) if table.directed or a < b else (b, a)))
