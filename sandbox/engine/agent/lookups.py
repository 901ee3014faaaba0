"""Finding agents by place, for both tiers. Every answer is in id order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import (
    LANES,
    LAST,
    each_lane,
    for_all_lanes,
    handles_at,
    lane_list,
    lanes_where,
    order_matters,
    sort_few,
)
from sandbox.compiler.runtime.markers import (
    declare,
    fixed_list,
    hand_over,
    interpreted_because,
    is_inner_row,
    unchecked,
)
from sandbox.compiler.runtime.records import Handles
from sandbox.engine.agent.others import OtherAgents
from sandbox.engine.store.indexes.by_cell import gather_cell
from sandbox.engine.store.indexes.occupancy import Occupancy
from sandbox.engine.store.indexes.tree import gather_nearest
from sandbox.engine.store.roster import BORN, Kind
from sandbox.engine.store.state import Moment, State
from sandbox.space import bins, lane_queries
from sandbox.space.answers import WASTED, Found, rows_of, sort_into_rows
from sandbox.space.geometry import folded
from sandbox.space.vec import Vec

FEW = 16  # agents that are quicker to go through than to index
KEPT_FOR = 256  # ticks that an index is rebuilt ahead of need, once a query has wanted it


def _square(area: int) -> tuple[tuple[int, int], ...]:
    """The steps to the cells round its centre."""
    span = range(-area, area + 1)
    return tuple((dx, dy) for dy in span for dx in span if dx or dy)


_NINE, _TWENTY_FIVE = _square(1), _square(2)


class Group:
    """The agents that a query is about: one kind, or them all."""

    def __init__(self, state: State, kinds: Sequence[Kind], agents: Handles) -> None:
        self.space, self.roster, self.clock = state.space, state.roster, state.clock
        self.worker = state.workers[0]
        self.kinds, self.agents, self.cells = tuple(kinds), agents, state.cells
        self.one_to_a_cell = bool(kinds) and all(kind.takes_room for kind in kinds)
        self.others = OtherAgents(self)

    @unchecked
    def count(self) -> int:
        total = 0
        for kind in self.kinds:
            total += self._count_of(kind)
        return total

    def _count_of(self, kind: Kind) -> int:
        return kind.count

    @unchecked
    def holds(self, row: int) -> bool:
        return self.kinds[0].base <= row < self.kinds[-1].base + self.kinds[-1].capacity

    @unchecked
    def _gather(self, centre: Vec, reach: float, cube: bool, nearest: bool = False) -> int:
        """With `nearest`, any but the nearest may be left out."""
        row = self.worker.running[0]
        me = self.roster.ids[row] << self.roster.row_bits | row if row >= 0 else -1
        n = 0
        limit = reach if cube else bins.square_within(reach)
        x, y, z = (float(each) for each in (*centre, 0, 0)[:3])
        for kind in self.kinds:
            if nearest and kind.tree.fresh:
                n = self._from_tree(kind, n, me, x, y, z, limit)
            else:
                n = self._gather_kind(kind, n, (me, (x, y, z), limit, cube, reach))
        return n

    @unchecked
    def _from_tree(self, kind: Kind, *query: Any) -> int:
        return gather_nearest(self.worker.found, kind.tree, *query)

    @unchecked
    def _gather_kind(self, kind: Kind, n: int, query: Any) -> int:
        me, (x, y, z), limit, cube, reach = query
        gather, index = (
            bins.gather_cube if cube else bins.gather_ball,
            self._index(kind, reach, cube),
        )
        return gather(self.worker.found, index, n, me, x, y, z, limit)

    @unchecked
    def _index(self, kind: Kind, reach: float, cube: bool) -> bins.Bins:
        reach = max(reach, 1.0) if cube or self.space.grid else reach
        level = bins.level_for(reach) if kind.count > FEW else bins.LEVELS - 1
        wanted = 2 * level + (cube and not self.space.grid)
        index = kind.bins[wanted]
        if not index.fresh:
            index = build_index(kind, wanted, self.clock, reach)
        if reach > index.reach[0]:  # threads share it while nothing writes
            index.reach[0] = reach
        return index

    @unchecked
    def _in_order(self, n: int) -> list[Any]:
        found = self.worker.found
        if n:
            sort_into_rows(found, n) if order_matters() else rows_of(found, n)
        return self._listed(n)

    @unchecked
    def _listed(self, n: int) -> list[Any]:
        return handles_at(self.agents, self.worker.found.spare, n)

    def within(self, centre: Vec, radius: float) -> list[Any]:
        return self._in_order(self._gather(centre, _checked_radius(radius), False))

    @unchecked
    def within_lanes(self, centre: Vec, radius: float) -> Any:
        """`within`, for several agents at once that all look as far."""
        reach = _checked_radius(radius)
        longest = 0.0
        for each in each_lane(reach):
            longest = each if each > longest else longest
        centres = tuple(each_lane(each) for each in centre)
        at = for_all_lanes(self._gather_for_lanes, (centres, longest))
        if at == lane_queries.TOO_MANY or lanes_where(reach != longest):
            hand_over()
        return lane_list(self.agents, self.worker.found.spare, at)

    @unchecked
    def _gather_for_lanes(self, centres: Any, reach: float) -> int:
        found, n, square = self.worker.found, 0, bins.square_within(reach)
        for axis, places in enumerate(centres):
            for lane, place in enumerate(places):
                found.centres[axis * LANES + lane] = place
        for kind in self.kinds:
            n = lane_queries.gather(found, self._index(kind, reach, False), n, square)
        return lane_queries.finish(found, n)

    @unchecked
    def neighbours(self, me: Any, place: Vec, area: int) -> list[Any]:
        if len(self.kinds) == 1 and self.kinds[0] is me._kind and me._kind.lattice and area == 1:
            return self._on_lattice(me._row, place)
        return self._around(self.space.cell_of(place), area)

    @unchecked
    def _around(self, cell: Vec, area: int) -> list[Any]:
        if self.one_to_a_cell and area <= 2:
            if not self.count():
                return []
            self.cells.refresh()
            first, last, me = self.kinds[0], self.kinds[-1], self.worker.running[0]
            rows = first.base, last.base + last.capacity
            found, cells = self.worker.found, self.cells
            if area and self.space.dims == 2:
                square = cell.x, cell.y, area, *rows, me
                return self._listed(_beside(found, cells, *square, order_matters()))
            n = _occupants(found, cells, cell.x, cell.y, cell.z, area, *rows, me)
        else:
            n = self._gather(cell, float(area), True)
        return self._in_order(n)

    @unchecked
    def _on_lattice(self, row: int, place: Vec) -> list[Any]:
        """Rows are cells, so neighbours are at fixed distances, and already in id order."""
        space, found, agents = self.space, self.worker.found, self.agents
        width, height, _ = space.extent
        up, down = row - width, row + width
        rows: Any = (up - 1, up, up + 1, row - 1, row + 1, down - 1, down, down + 1)
        rows = rows if space.dims == 2 else rows[3:5]
        if not is_inner_row() and not (
            0 < place.x < width - 1 and (space.dims == 1 or 0 < place.y < height - 1)
        ):
            n = _at_the_edge(found, row, place.x, place.y)
            if not space.wraps:
                return self._in_order(n)
            sort_into_rows(found, n)
            rows = tuple(found.spare[i] for i in range(len(rows)))
        return fixed_list(tuple(agents[each] for each in rows))

    def all_at(self, place: Vec) -> list[Any]:
        if not self.space.inside(place):
            return []
        if self.one_to_a_cell:
            return self._around(self.space.cell_of(place), 0)
        return self._in_order(self._gather_cell(place))

    @unchecked
    def _gather_cell(self, place: Vec) -> int:
        found, cell, n = self.worker.found, self.space.number_of(place), 0
        for kind in self.kinds:
            kind.by_cell.refresh()
            declare(kind.by_cell)
            n = gather_cell(found, kind.by_cell, n, self.worker.running[0], cell)
        return n

    @unchecked
    def at(self, place: Vec) -> Any:
        if not self.space.inside(place):
            return None
        if self.one_to_a_cell:
            self.cells.refresh()
            row = self.cells.holder(self.space.number_of(place)) - 1
            return self.agents[row] if self.holds(row) and row != self.worker.running[0] else None
        n, tags = self._gather_cell(place), self.worker.found.tags
        if n == 0:
            return None
        lowest = tags[0]
        for i in range(1, n):
            lowest = min(lowest, tags[i])
        return self.agents[lowest & (1 << self.roster.row_bits) - 1]

    @unchecked
    def nearest(self, centre: Vec, radius: float | None) -> Any:
        """Looks close by first, and four times as far each time that finds nobody."""
        (width, height, depth), among = self.space.extent, self.count()
        most = 2.0 * (width + height + depth)
        if radius is not None:
            most = min(_checked_radius(radius), most)
        reach = most if among <= FEW else 2.0
        while True:
            reach = most if most <= 2.0 * reach else reach
            n = self._gather(centre, reach, False, nearest=True)
            row = bins.closest(self.worker.found, n, centre.x, centre.y, centre.z, among)
            if row >= 0:
                return self.agents[row]
            if row == bins.COSTLY:
                return self._nearest_by_trees(centre, radius)
            if reach == most:
                return None
            reach *= 4.0

    @interpreted_because("a neighbour index had to be made")
    def _nearest_by_trees(self, centre: Vec, radius: float | None) -> Any:
        """They last until the agents' places next change, other than within a round."""
        self.worker.found.effort[WASTED] = 0
        for kind in self.kinds:
            if not kind.tree.fresh:
                kind.tree.build(kind.base, kind.count + kind.tally[BORN], kind.capacity)
        return self.nearest(centre, radius)


@kernel
def _occupants(
    found: Found,
    cells: Occupancy,
    x: int,
    y: int,
    z: int,
    area: int,
    low: int,
    high: int,
    me: int,
) -> int:
    """Tags for the agents in a cube whose rows are from `low` to `high`, read off the cells."""
    space, roster, n = cells.space, cells.roster, 0
    width, height, depth = space.extent
    for k in space.span(z, area, axis=2) if space.dims > 2 else (0,):
        for j in space.span(y, area, axis=1) if space.dims > 1 else (0,):
            line = (folded(k, depth) * height + folded(j, height)) * width
            for i in space.span(x, area, axis=0):
                row = cells.holder(line + folded(i, width)) - 1
                wanted = (low <= row) & (row < high) & (row != me)
                row *= wanted
                found.tags[n] = roster.ids[row] << roster.row_bits | row
                n += wanted
    return n


@kernel
def _beside(
    found: Found,
    cells: Occupancy,
    x: int,
    y: int,
    area: int,
    low: int,
    high: int,
    me: int,
    in_order: int,
) -> int:
    """The rows of `_occupants`, in two dimensions. Away from the edges it has no loop."""
    width, height, _ = cells.space.extent
    inside = area <= x < width - area and area <= y < height - area
    if cells.hashed or not (inside and cells.holders[y * width + x] in (0, me + 1)):
        n = _occupants(found, cells, x, y, 0, area, low, high, me)
        return sort_into_rows(found, n) if in_order else rows_of(found, n)
    if area == 1:
        return _in_square(found, cells, y * width + x, _NINE, (low, high, me), in_order)
    return _in_square(found, cells, y * width + x, _TWENTY_FIVE, (low, high, me), in_order)


@unchecked
def _in_square(
    found: Found, cells: Occupancy, centre: int, steps: Any, rows: tuple[int, ...], in_order: int
) -> int:
    """One that has asked to move looks from there, and so may be among the cells around."""
    roster, (low, high, me), n, width = cells.roster, rows, 0, cells.space.extent[0]
    around = tuple(centre + dy * width + dx for dx, dy in steps)
    if not in_order:
        for cell in around:
            found.spare[n] = row = cells.holders[cell] - 1
            n += (low <= row) & (row < high) & (row != me)
        return n
    short, most = roster.tags_fit(31), 8 if len(steps) == 8 else 32
    last, mask = LAST[32] if short else LAST[64], (1 << roster.row_bits) - 1
    for i, cell in enumerate(around):
        row = cells.holders[cell] - 1
        wanted = (low <= row) & (row < high) & (row != me)
        row &= -wanted
        found.tags[i] = roster.ids[row] << roster.row_bits | row | (wanted - 1) & last
        n += wanted
    if short:
        sort_few(found.tags, 0, len(steps), most, 32, mask, found.spare)
    else:
        sort_few(found.tags, 0, len(steps), most, 64, mask, found.spare)
    return n


@kernel
def _at_the_edge(found: Found, row: int, x: int, y: int) -> int:
    space, n = found.points.space, 0
    width, height, _ = space.extent
    for j in space.span(y, 1, axis=1):
        for i in space.span(x, 1, axis=0):
            found.tags[n] = other = row + (folded(j, height) - y) * width + folded(i, width) - x
            n += other != row
    return n


def _checked_radius(radius: Any) -> float:
    if not radius >= 0:
        raise ValueError(f"a radius must be 0 or more, not {radius}")
    return min(float(radius), 1e15)


@interpreted_because("a neighbour index had to be made")
def build_index(kind: Kind, which: int, clock: Moment, reach: float = 0.0) -> bins.Bins:
    if which not in kind.wanted_bins:
        kind.bins[which] = bins.Bins()
        kind.bins[which].reach[0], kind.wanted_bins[which] = reach, clock.tick + KEPT_FOR
    kind.bins[which].build(kind.roster, kind.base, kind.count, which // 2, bool(which % 2))
    kind.bins[which].made_after = kind.changes
    return kind.bins[which]


def refresh_indexes(kind: Kind, clock: Moment) -> None:
    """Machine code cannot build an index, and would hand an agent to Python for each it lacks."""
    for which, until in list(kind.wanted_bins.items()):
        if (index := kind.bins[which]).fresh:
            continue
        if index.reach[0] >= 0:
            kind.wanted_bins[which] = until = clock.tick + KEPT_FOR
        if until - KEPT_FOR <= clock.tick < until:
            build_index(kind, which, clock).reach[0] = -1.0
        else:
            del kind.wanted_bins[which]
            kind.bins[which] = kind.bins.filler
