"""Agents as a behaviour sees them. Python runs these methods, and the compiler inlines them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from sandbox.behaviour.runtime import Shared, has_field
from sandbox.compiler.runtime.records import Handle
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.store.containers import AnyAgent
from sandbox.engine.store.effects import Worker
from sandbox.engine.store.roster import BUILT_IN, Kind, Roster
from sandbox.space.geometry import Space
from sandbox.space.vec import Vec


class RowAgent(Handle, AnyAgent):
    """What `me` and every other agent have. Each kind of a world has its own subclass."""

    __slots__ = ()
    _context: ClassVar[AgentContext]
    _space: ClassVar[Space]
    _roster: ClassVar[Roster]
    _worker: ClassVar[Worker]
    _kind: ClassVar[Kind]
    _setters: ClassVar[dict[str, Any]]
    _is_me: ClassVar[bool] = False

    @property
    def id(self) -> int:  # type: ignore[override]
        """Its number, for life."""
        return self._roster.ids[self._row]

    @property
    def kind(self) -> str:
        """The name of its kind."""
        return self._kind.name

    @property
    def pos(self) -> Vec:
        """Its place. Another agent's is where it began the tick."""
        return self._space.read(self._roster.pos, self._row)

    @pos.setter
    def pos(self, place: Any) -> None: ...  # `__setattr__` does it

    def die(self) -> None:
        """It finishes this tick, and is then gone."""
        self._context.outbox.kill(self)

    def offset(self, to: Any) -> Vec:
        """The shortest way from here to an agent or a place."""
        return self._space.offset(
            self.pos, to.pos if isinstance(to, AnyAgent) else self._space.place(to)
        )

    def distance(self, to: Any) -> float:
        """The length of that way."""
        return self.offset(to).length

    def linked(self, kind: str = "link", incoming: bool = False) -> list[Any]:
        """The agents at the other ends of its links, in id order; or of the links that lead in."""
        return self._context.links(kind).linked(self, incoming)

    def link_to(self, other: Any, kind: str = "link") -> Any:
        """Its link to that agent, or None."""
        return self._context.links(kind).link_to(self, other)

    @property
    def color(self) -> Any:
        """The same as `colour`."""
        return self.colour

    if TYPE_CHECKING:  # a real one would slow every attribute; `explained` words the error instead

        def __getattr__(self, field: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None:
        setter = self._setters.get(name)
        if setter is not None:
            setter(self, value)
        elif name == "color":
            self.colour = value
        else:
            self._context.create(self, name, value)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, RowAgent):
            return self._row == other._row
        return isinstance(other, AnyAgent) and other == self  # one that is known by its id

    def __lt__(self, other: RowAgent) -> bool:
        return self.id < other.id

    def __gt__(self, other: RowAgent) -> bool:
        return self.id > other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<{self.kind} {self.id} at {tuple(self.pos)}>"


class Other(RowAgent, Shared):
    """Another agent: read as it was when the phase began, and written to at update."""

    __slots__ = ()

    def _add(self, name: str, value: Any, negated: bool) -> None:
        if name == "pos":
            self._context.outbox.push(self, -Vec(value) if negated else Vec(value))
        else:
            self._context.outbox.add(self._kind, name, self._row - self._kind.base, value, negated)

    def _field(self, name: str) -> Any:
        """In machine code. For a kind that has a call of that name instead, Python takes over."""
        if name not in self._kind.columns:
            raise AttributeError(name)
        return getattr(self, name)


class Anyone(Other):
    """In machine code, another agent whose kind is found out only when that matters."""

    __slots__ = ()

    def _known(self) -> Any:
        number = self._roster.kind_of[self._row]
        for cls in self._context.other_classes:
            if cls._kind.number == number:
                return cls(self._row)
        raise LookupError

    @property
    def kind(self) -> str:
        return self._known().kind

    def die(self) -> None:
        self._known().die()

    _linked, _link_to = RowAgent.linked, RowAgent.link_to

    @property
    def linked(self) -> Any:
        return self._known()._field("linked") if self._context.is_field("linked") else self._linked

    @property
    def link_to(self) -> Any:
        return (
            self._known()._field("link_to") if self._context.is_field("link_to") else self._link_to
        )

    def _has(self, name: str) -> bool:
        if name == "linked" or name == "link_to":
            return has_field(self._known(), name)
        return hasattr(self._known(), name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._known(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._known(), name, value)

    def _add(self, name: str, value: Any, negated: bool) -> None:
        self._known()._add(name, value, negated)


def explained(error: BaseException) -> BaseException:
    """Python's own complaint of a missing field, in the modeller's terms."""
    agent, name = getattr(error, "obj", None), getattr(error, "name", None)
    if not (isinstance(error, AttributeError) and isinstance(agent, RowAgent) and name):
        return error
    if name in BUILT_IN:
        better = AttributeError(f"only `me` has {name}; of another agent you can read its fields")
    else:
        better = agent._kind.missing(name)
    return better.with_traceback(error.__traceback__)
