"""Timing the steps of ticks that pass in machine code, without leaving it."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.machine import call_at
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record, start_of
from sandbox.engine.code.team import Team
from sandbox.engine.store.roster import MOST_KINDS, Roster
from sandbox.engine.tick.native.clashing import ClashingCalls
from sandbox.engine.tick.native.plan import TickPlan
from sandbox.engine.tick.native.table import CallTable, rows_of_step, step_after, take_step
from sandbox.engine.tick.steps import words_of

MOST_LINES = 256  # at which calls clash
_TRIALS = 256

# Python's own clock is the one that every system has, and it needs no interpreter.
_FILLS_A_WORD = sys.version_info >= (3, 13)
_CLOCK = "PyTime_PerfCounterRaw" if _FILLS_A_WORD else "_PyTime_GetPerfCounter"


class StepTimes(Record):
    """Of one plan. Times are in nanoseconds."""

    clock: int
    word: memoryview  # where the clock may leave its reading
    word_address: int
    spent: memoryview  # these are for each step
    rows: memoryview
    readings: memoryview
    latest: memoryview  # the last time that it ran
    latest_rows: memoryview
    tally: memoryview  # the call that counts a tick's reruns; or zeros
    reruns: memoryview  # pairs: a line and kind, plus 1, and how many calls

    def __init__(self, plan: TickPlan) -> None:
        super().__init__()
        self.plan, self.word = plan, np.zeros(1, np.int64).data
        self.clock = ctypes.cast(getattr(ctypes.pythonapi, _CLOCK), ctypes.c_void_p).value or 0
        self.word_address = start_of(self.word)
        self.spent, self.rows, self.readings, self.latest, self.latest_rows = (
            each.data for each in np.zeros((5, len(plan.table.steps)), np.int64)
        )
        self.tally, self.reruns = (np.zeros(n, np.int64).data for n in (3, 2 * MOST_LINES))
        if plan.clashing:
            self.tally = np.array(words_of(_count_reruns, (self, plan.clashing)), np.int64).data

    @unchecked
    def now(self) -> int:
        returned = call_at(self.clock, self.word_address, 0, 0, 0, 0, 0)
        return self.word[0] if _FILLS_A_WORD else returned

    def cost_of_a_reading(self) -> float:
        return min(_read_the_clock(self) for _ in range(5)) / _TRIALS

    def take_back(self, last: int) -> int:
        """The steps up to that one, of a tick that has given up. Returns their time."""
        for step in range(last + 1):
            self.spent[step] -= self.latest[step]
            self.rows[step] -= self.latest_rows[step]
        return sum(self.latest[: last + 1])

    def counted_reruns(self) -> Iterator[tuple[int, int, int]]:
        """The code of a line, the number of a kind, and how many calls."""
        for key, count in np.asarray(self.reruns).reshape(-1, 2).tolist():
            if key:
                yield *divmod(key - 1, MOST_KINDS), count


@kernel
def go_round_timed(
    times: StepTimes, table: CallTable, team: Team, roster: Roster, until: int
) -> int:
    """As `go_round`."""
    step, before = table.at[0], times.now()
    while step != until:
        rows = rows_of_step(table, roster, step)
        result, now = take_step(table, team, roster, step), times.now()
        times.latest[step], times.latest_rows[step] = now - before, rows
        times.spent[step] += now - before
        times.rows[step] += rows
        times.readings[step] += 1
        if result:
            return result
        table.at[0] = step = step_after(table, step)
        before = now
        if not step and times.tally[0]:
            call_at(times.tally[0], times.tally[1], times.tally[2], 0, 0, 0, 0)
            before = times.now()
    return 0


@kernel
def _count_reruns(times: StepTimes, calls: ClashingCalls) -> int:
    for turn in range(calls.turns if calls.count else 0):
        if calls.order[turn] >= 0:
            place, at = calls.shuffler.order[turn], 0
            key = calls.lines[place] * MOST_KINDS + calls.kinds[place] + 1
            while times.reruns[at] and times.reruns[at] != key and at + 2 < len(times.reruns):
                at += 2
            times.reruns[at] = key
            times.reruns[at + 1] += 1
    return 0


@kernel
def _read_the_clock(times: StepTimes) -> int:
    began = now = times.now()
    for _ in range(_TRIALS):
        now = times.now()
    return now - began
