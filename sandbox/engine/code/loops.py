"""The loops that a behaviour's function is compiled into."""

from __future__ import annotations

from typing import Any

from sandbox.compiler.runtime.lanes import prefetch
from sandbox.compiler.runtime.markers import (
    begin_row,
    declared,
    end_row,
    instructions,
    release_lists,
    unchecked,
    vectorise,
)
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.store.calls.notes import READ
from sandbox.engine.store.calls.turns import Turns
from sandbox.engine.store.effects import Worker
from sandbox.engine.store.roster import AHEAD

MOST_TWICE = 700  # instructions, in a function that is worth compiling a second time


@unchecked
def for_each_row(worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int) -> int:
    if me._kind.lattice:
        _over_lattice(worker, function, me, world, start, stop)
    else:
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
