"""Finding agents as they are now, while they go one at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import NEVER
from sandbox.compiler.runtime.markers import declare, interpreted_because, unchecked
from sandbox.compiler.runtime.records import Handles
from sandbox.engine.agent.lookups import KEPT_FOR, Group
from sandbox.engine.store.calls.turns import DEATHS, TURN, USED, Turns
from sandbox.engine.store.claims import Claims
from sandbox.engine.store.indexes.chains import gather_chained
from sandbox.engine.store.indexes.tree import Tree, catch_up
from sandbox.engine.store.roster import BORN, DEAD, DRIFTED, DYING, LATTICE, Kind
from sandbox.engine.store.state import State
from sandbox.space.answers import Found
from sandbox.space.vec import Vec


class RerunGroup(Group):
    """The dead keep their rows and cells until update, so they are left out of each answer."""

    def __init__(self, state: State, kinds: Sequence[Kind], agents: Handles) -> None:
        super().__init__(state, kinds, agents)
        self.turns, self.claims = state.turns, state.claims

    @unchecked
    def _count_of(self, kind: Kind) -> int:
        return kind.count + kind.tally[BORN] - kind.tally[DEAD]

    @unchecked
    def hides(self, row: int) -> bool:
        """What the caller has won stays, so that it can take what it was promised."""
        roster = self.roster
        if not (self.turns.counters[DEATHS] and roster.standing[row] & DYING):
            return False
        return self.claims.winner(2 * roster.ids[row] + 1) != roster.ids[self.worker.running[0]]

    @unchecked
    def _gather(self, centre: Vec, reach: float, cube: bool, nearest: bool = False) -> int:
        n = Group._gather(self, centre, reach, cube, nearest)
        return self._shown(self.worker.found.tags, n, (1 << self.roster.row_bits) - 1)

    @unchecked
    def _gather_cell(self, place: Vec) -> int:
        n = Group._gather_cell(self, place)
        return self._shown(self.worker.found.tags, n, (1 << self.roster.row_bits) - 1)

    @unchecked
    def _from_tree(self, kind: Kind, *query: Any) -> int:
        claims, in_round = self.claims, isinstance(self, RoundGroup)
        catch_up(kind.tree, kind.count + kind.tally[BORN])
        return _gather_living(self.worker.found, kind.tree, self.turns, claims, in_round, *query)

    @unchecked
    def _listed(self, n: int) -> list[Any]:
        return Group._listed(self, self._shown(self.worker.found.spare, n, -1))

    @unchecked
    def _shown(self, found: memoryview, n: int, row_mask: int) -> int:
        if not self.turns.counters[DEATHS]:
            return n
        kept = 0
        for i in range(n):
            found[kept] = found[i]
            kept += not self.hides(found[i] & row_mask)
        return kept

    @unchecked
    def neighbours(self, me: Any, place: Vec, area: int) -> list[Any]:
        self._may_use_cells()
        return self._around(self.space.cell_of(place), area)

    @unchecked
    def at(self, place: Vec) -> Any:
        self._may_use_cells()
        if len(self.kinds) == 1 and self.kinds[0].tally[LATTICE] and self.space.inside(place):
            row = self.kinds[0].base + self.space.number_of(place)
            return None if row == self.worker.running[0] or self.hides(row) else self.agents[row]
        found = Group.at(self, place)
        return None if found is None or self.hides(found._row) else found

    def _may_use_cells(self) -> None:
        if self.one_to_a_cell:
            declare(self.cells, USED)


class RoundGroup(RerunGroup):
    @unchecked
    def hides(self, row: int) -> bool:
        return self.turns.counters[DEATHS] != 0 and self.roster.standing[row] & DYING != 0

    @unchecked
    def _gather_cell(self, place: Vec) -> int:
        return self._gather(self.space.cell_of(place), 0.0, True)

    @unchecked
    def _gather_kind(self, kind: Kind, n: int, query: Any) -> int:
        if not kind.tally[DRIFTED]:
            return Group._gather_kind(self, kind, n, query)
        me, (x, y, z), limit, cube, _ = query
        if not kind.chains.fresh:
            _first_needed(kind, limit if cube else math.sqrt(limit), self.clock.tick)
        count = kind.count + kind.tally[BORN]
        return gather_chained(self.worker.found, kind.chains, count, n, me, x, y, z, limit, cube)


@kernel
def _gather_living(
    found: Found,
    tree: Tree,
    turns: Turns,
    claims: Claims,
    in_round: int,
    n: int,
    me: int,
    x: float,
    y: float,
    z: float,
    square: float,
) -> int:
    """As `tree.gather_nearest`. The dead that it meets leave the tree, once none can find them."""
    roster: Any = found.points
    gone = n

    def wanted(tag: int) -> bool:
        nonlocal gone
        row = tag & (1 << roster.row_bits) - 1
        if tag == me or not roster.standing[row] & DYING:
            return tag != me
        winner = -1 if in_round else claims.winner(2 * roster.ids[row] + 1)
        if winner < 0 and turns.killed_in[row] != turns.counters[TURN]:  # or it may be taken back
            found.tags[gone], gone = row, gone + 1
        return winner == me >> roster.row_bits

    best = tree.search(found, (x, y, z), square, wanted)
    for i in range(n, gone):
        tree.leave(found.tags[i] - tree.base)
    found.tags[n] = best
    return n + (best != NEVER)


@interpreted_because("a neighbour index had to be made")
def _first_needed(kind: Kind, reach: float, tick: int) -> None:
    kind.chains.reach, kind.chains.wanted_until = reach, tick + KEPT_FOR
    build_chains(kind)


def build_chains(kind: Kind) -> None:
    rows = slice(kind.base, kind.base + kind.count + kind.tally[BORN])
    kind.chains.build(kind.roster.pos_array[rows], kind.base, kind.capacity)
