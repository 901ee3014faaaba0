"""The loops that a behaviour's function is compiled into."""

from __future__ import annotations

from typing import Any

from sandbox.compiler.runtime.lanes import LANES, in_lanes, prefetch
from sandbox.compiler.runtime.markers import (
    begin_row,
    declared,
    end_row,
    instructions,
    release_lists,
    unchecked,
    vectorise,
)
from sandbox.engine.agent.classes import OWN
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.me import LOOKS_AROUND
from sandbox.engine.store.calls.notes import READ
from sandbox.engine.store.calls.turns import Turns
from sandbox.engine.store.effects import Worker
from sandbox.engine.store.roster import AHEAD, Kind
from sandbox.space import lane_queries
from sandbox.space.answers import UNFINISHED
from sandbox.space.bins import LEVELS

MOST_TWICE = 700  # instructions, in a function that is worth compiling a second time
MOST_IN_LANES = 4000  # likewise
MOST_SHARES = 32  # of a kind's rows: each thread reads the whole index to find its own
_LANES = tuple(range(LANES))


@unchecked
def for_each_row(worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int) -> int:
    if me._kind.lattice:
        _over_lattice(worker, function, me, world, start, stop)
    else:
        _over_others(worker, function, me, world, start, stop)
    worker.running[0] = -1
    return 0


@unchecked
def for_each_row_plainly(
    worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int
) -> int:
    """With one copy of the function, which is ready sooner."""
    _rows(worker, function, me, world, start, stop, False)
    worker.running[0] = -1
    return 0


@unchecked
def _over_lattice(
    worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int
) -> None:
    """Away from the edges, each cell's neighbours are at the same distances. So there a short
    function is compiled again, to go several cells at once. Any fault is met by the first copy."""
    (width, height, _), base, end = me._space.extent, me._kind.base, start
    while start < stop:
        _rows(worker, function, me, world, start, end, False)
        start, end = end, stop
        if start < stop and instructions() < MOST_TWICE:
            vectorise()
            x, y = (start - base) % width, (start - base) // width
            last = min(start + width - 1 - x, stop)
            if not (x and start < last and (me._space.dims == 1 or 0 < y < height - 1)):
                end = max(last, start + 1) if x else start + 1
            elif _rows(worker, function, me, world, start, last, True):
                end = last
            else:
                start, end = last, min(last + 2, stop)


@unchecked
def _over_others(worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int) -> None:
    """Agents that stand together see much the same others. So a function that looks around is
    compiled again, to go in lanes. The first copy then runs the rows that those have left."""
    found, end, first, any_done = worker.found, start, True, False
    while start < stop:
        _rows(worker, function, me, world, start, end, False)
        start, end = end, stop
        if declared(LOOKS_AROUND) and instructions() < MOST_IN_LANES:
            if first and not found.effort[UNFINISHED]:
                found.effort[UNFINISHED] = 1
                any_done = _through_lanes(worker, function, me, world, start, stop)
            while any_done and start < stop and found.done[start]:
                start += 1
            end, first = start if any_done else stop, False
            while end < stop and not found.done[end]:
                end += 1
    found.effort[UNFINISHED] = 0


@unchecked
def _through_lanes(
    worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int
) -> bool:
    found, kind = worker.found, me._kind
    if (stop - start) * MOST_SHARES < kind.count or (level := _best_level(kind)) < 0:
        return False
    length = lane_queries.put_in_order(found, kind.bins[level], start, stop)
    if length > 2 * (stop - start):
        return False
    failures, row_mask = 0, (1 << found.points.row_bits) - 1
    for row in range(start, stop):
        found.done[row] = False
    for at in range(0, length, LANES):
        tags = tuple(found.order[at + lane] for lane in _LANES)
        rows = tuple(tag & row_mask for tag in tags)
        worker.running[0], found.spare[0] = rows[0], 1
        for lane in _LANES:
            _fetch_own(kind, found.order[min(at + AHEAD // 2, length - LANES) + lane] & row_mask)
        for lane, tag in enumerate(tags):
            found.own_tags[lane] = tag
        if in_lanes(_one_row, rows, (worker, function, me, world)):
            for row in rows:
                found.done[row] = True
        elif (failures := failures + 1) > 2 + at // (2 * LANES):
            break
    return True


@unchecked
def _fetch_own(kind: Kind, row: int) -> None:
    prefetch(kind.roster.next, row * kind.roster.space.dims)
    for column in kind.columns.values():
        if declared(column, OWN):
            prefetch(column.seen, (row - kind.base) * column.type.width, False)
            prefetch(column.data, (row - kind.base) * column.type.width)


@unchecked
def _best_level(kind: Kind) -> int:
    """Of the kind's indexes, the finest in which agents have company."""
    best = -1
    for level in range(0, 2 * LEVELS - 2, 2):
        if (index := kind.bins[level]).fresh and not index.hashed:
            best = level
            if index.crowded:
                break
    return best


@unchecked
def _one_row(row: int, worker: Worker, function: Any, me: Any, world: Any) -> None:
    worker.begin(row)
    begin_row(row - me._kind.base)
    function(me(row), world)
    end_row(worker.running, row)


@unchecked
def _rows(
    worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int, inner: bool
) -> bool:
    """Returns whether any has faulted, and been passed over."""
    faulted = False
    for row in range(start, stop):
        worker.begin(row)
        begin_row(row - me._kind.base, inner)
        release_lists()
        function(me(row), world)
        faulted |= end_row(worker.running, row)
        if not me._kind.lattice:
            _look_ahead(me._context, row + AHEAD // 2)
    return faulted


@unchecked
def _look_ahead(context: AgentContext, row: int) -> None:
    """Agents mostly look at their own cells, which the processor cannot foresee."""
    space, places = context.space, context.state.roster.pos
    for column in context.layers.columns.values():
        if declared(column, READ):
            prefetch(column.seen, space.number_of(space.read(places, row)), False)
    for kind in context.everyone.kinds:
        if declared(kind.by_cell):
            index = kind.by_cell
            prefetch(index.heads, index.slot(space.number_of(space.read(places, row))), False)


@unchecked
def for_each_turn(turns: Turns, function: Any, me: Any, world: Any, start: int, stop: int) -> int:
    """Returns the first turn that is another kind's."""
    for turn in range(start, stop):
        if not 0 <= turns.order[turn] - me._kind.base < me._kind.count:
            return turn
        turns.look_ahead(me._kind, turn)
        row = turns.begin(turn)
        if row >= 0:
            turns.worker.begin(row)
            begin_row(row)
            release_lists()
            function(me(row), world)
            end_row(turns.worker.running, row)
    return stop
