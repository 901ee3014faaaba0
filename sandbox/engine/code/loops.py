"""The loops that a behaviour's function is compiled into."""

from __future__ import annotations

from typing import Any

from sandbox.compiler.runtime.markers import begin_row, end_row, release_lists, unchecked
from sandbox.engine.store.calls.turns import Turns
from sandbox.engine.store.effects import Worker


@unchecked
def for_each_row(worker: Worker, function: Any, me: Any, world: Any, start: int, stop: int) -> int:
    for row in range(start, stop):
        worker.begin(row)
        begin_row(row - me._kind.base)
        release_lists()
        function(me(row), world)
        end_row(worker.running, row)
    worker.running[0] = -1
    return 0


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
