"""`world.agents()`, as an agent's code sees it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sandbox.compiler.runtime.markers import compiling, unchecked
from sandbox.compiler.runtime.records import Handle
from sandbox.engine.store.containers import AgentSequence
from sandbox.engine.store.indexes.listing import LENGTH
from sandbox.engine.store.roster import DYING

if TYPE_CHECKING:
    from sandbox.engine.agent.lookups import Group


class OtherAgents(AgentSequence):
    """Whoever is alive when it is used, apart from `me`, in id order."""

    def __init__(self, group: Group) -> None:
        self._group, self._roster, self._worker = group, group.roster, group.worker
        self._listing = group.kinds[0].listing if len(group.kinds) == 1 else group.roster.listing

    @unchecked
    def _counts(self, row: int) -> bool:
        return self._group.holds(row) and not self._roster.standing[row] & DYING

    @unchecked
    def __len__(self) -> int:
        return self._group.count() - self._counts(self._worker.running[0])

    def __getitem__(self, index: Any) -> Any:
        length = len(self)
        if not compiling() and isinstance(index, slice):
            return [self[i] for i in range(length)[index]]
        if isinstance(index, float):
            raise TypeError("agents are chosen by a whole number; for any one, use me.choice()")
        if not -length <= index < length:
            raise IndexError(f"there are {length:,} others; by id, use world.agent({index})")
        return self._at(index + length if index < 0 else index)

    @unchecked
    def _at(self, rank: int) -> Any:
        listing, me = self._listing, self._worker.running[0]
        listing.refresh()
        if self._counts(me):
            rank += rank >= listing.rank(me)
        return self._group.agents[listing.row_at(rank)]

    def __iter__(self) -> Iterator[Any]:
        listing = self._listing
        listing.refresh()
        for position in range(listing.sizes[LENGTH]):
            row = listing.rows[position]
            if row != self._worker.running[0] and not self._roster.standing[row] & DYING:
                yield self._group.agents[row]

    def __contains__(self, agent: Any) -> bool:
        if isinstance(agent, Handle):
            return agent._row != self._worker.running[0] and self._counts(agent._row)
        return not compiling() and any(agent == each for each in self)

    def __add__(self, more: Any) -> list[Any]:
        return [*self, *more]

    def __radd__(self, more: Any) -> list[Any]:
        return [*more, *self]

    def __setitem__(self, index: Any, agent: Any) -> None:
        raise TypeError("world.agents() stays in id order; use me.shuffled(), or list() of it")

    def index(self, agent: Any, *bounds: Any) -> int:
        return list(self).index(agent, *bounds)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"in agents' code, world.agents() has no {name!r}; go through it, as in "
            "sum(a.energy for a in world.agents()), or make a list() of it"
        )

    def __repr__(self) -> str:
        return f"<{len(self):,} other agents>"
