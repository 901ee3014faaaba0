"""Which shared things a first run has read and then changed.

A *thing* is a column's key plus a row, and an agent's life is its row alone. Machine code notes
only the columns that its function both reads and changes. Python cannot know, and notes them all.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from sandbox.behaviour.runtime import Interruption
from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import (
    compiling,
    declare,
    declared,
    first_time,
    hand_over,
    leave_users_code,
    unchecked,
    users_line,
)
from sandbox.compiler.runtime.records import Record, Strings
from sandbox.engine.store.calls.log import WordLog
from sandbox.engine.store.columns import Column
from sandbox.engine.store.roster import Kind
from sandbox.space.chance import slot_for

READ, CHANGED, GUARDED = 1, 2, 4  # what one call has done to a thing
THING, ROW, GUARD_LINE = range(3)  # a guard: a thing that was read and then changed, and by whom
AGAIN, FOLLOWS = -1, -2  # in place of a thing: the call needs its own change, or merely read it
EARLIER, SEVERAL = -1, -2  # in place of a caller
MOST_REREADS = 32  # a call that waits to see its own change would never end
KILLS, _MOST_PROBES, _MOST_SLOTS = "kills", 32, 1 << 24


class Calls(NamedTuple):
    """Some that have clashed."""

    rows: np.ndarray
    ids: np.ndarray
    kinds: np.ndarray
    lines: np.ndarray  # each the code of a string, "file:line"


NO_CALLS = Calls(*np.zeros((4, 0), np.int64))


def file_and_line(text: str) -> tuple[str | None, int | None]:
    file, _, line = text.rpartition(":")
    return (file, int(line)) if line.isdigit() else (None, None)


class CutShort(Interruption):
    """Ends a first run that is sure to be taken back."""


class Notes(Record):
    """One thread's."""

    running: memoryview
    table: memoryview  # for machine code, a hash table of thing, call and marks
    status: memoryview  # a number that no earlier phase or attempt had; whether the table is full

    def __init__(self, running: memoryview, strings: Strings) -> None:
        super().__init__()
        self.running, self.strings, self.guards = running, strings, WordLog(3)
        self.table, self.status = np.zeros(3 * 256, np.int64).data, np.array([1, 0]).data
        self.looked: dict[int, Column] = {}  # in Python, the reads before the call's first change
        self.marks: dict[int, int] = {}
        self.whole_layers: set[Column] = set()
        self.end_call()

    # What a call does

    def read(self, thing: int, column: Column) -> None:
        declare(column, READ)
        killable = declared(KILLS) and isinstance(column.table, Kind)
        if killable or declared(column, CHANGED):
            before = self._mark(thing, READ)
            if killable and not before & READ and self.has_killed(column, thing - column.key):
                self._guard(thing)
                if before & CHANGED:
                    self.run_again()
            elif before & CHANGED:
                self.read_own_change(before & GUARDED != 0)

    def change(self, thing: int, column: Column) -> None:
        declare(column, CHANGED)
        if declared(column, READ):
            before = self._mark(thing, CHANGED)
            if not compiling() and not before and column in self.whole_layers:
                before = READ
            if before & (READ | GUARDED) == READ:
                self._mark(thing, READ | GUARDED)
                self._guard(thing)
                if before & CHANGED:
                    self.run_again()

    def read_link(self, thing: int, pairs: Column) -> None:
        declare(pairs, READ)
        if not compiling():
            self.read(thing, pairs)
        elif declared(pairs, CHANGED) and (before := self._mark_by_call(thing, READ)) & CHANGED:
            self.read_own_change(before & GUARDED != 0)

    @unchecked
    def change_link(self, pairs: Column, other: int) -> None:
        """The caller's own row stands for all of its links, which `linked` reads."""
        declare(pairs, CHANGED)
        if declared(pairs, READ):
            thing, every = pairs.key + other, pairs.key + self.running[0]
            before = self._mark_by_call(thing, CHANGED) | self._mark_by_call(every, CHANGED) & READ
            if before & (READ | GUARDED) == READ:
                self._mark_by_call(thing, READ | GUARDED)
                self._mark_by_call(every, GUARDED)
                self._guard(thing)
                if before & CHANGED:
                    self.run_again()

    def change_if_read(self, thing: int, column: Column) -> None:
        """For a field that goes with its agent or link."""
        if declared(column, READ) and self._mark(thing, 0) & READ:
            self.change(thing, column)

    def kill(self, kind: Kind, row: int) -> None:
        declare(KILLS)
        if not self._mark(row, CHANGED):
            if row != self.running[0]:
                self._guard(row)
            for column in kind.columns.values():
                self.change_if_read(column.key + row - kind.base, column)

    def has_killed(self, column: Column, row: int) -> bool:
        return self._mark(column.table.base + row, 0) != 0

    def read_own_change(self, had_read: bool) -> None:
        if not compiling():
            self.marks[FOLLOWS] = 1
        if had_read:
            self.run_again()
        elif first_time():
            self._guard(FOLLOWS)

    def run_again(self) -> None:
        times = self._mark_by_call(AGAIN, 0, 1)
        if not times:
            self._guard(AGAIN)
        elif times >= MOST_REREADS:
            leave_users_code()
            raise CutShort

    @property
    def missed_own_change(self) -> bool:
        """Whether the call that Python is running has been given a value that it had changed."""
        return FOLLOWS in self.marks or AGAIN in self.marks

    def excuse(self, line: str) -> None:
        """The call has raised at that line, and is to run again."""
        self._guard_at(AGAIN, line)

    def _guard(self, thing: int) -> None:
        self._guard_at(thing, users_line())

    @unchecked
    def _guard_at(self, thing: int, line: str) -> None:
        at = self.guards.add(thing)
        self.guards.words[at], self.guards.words[at + 1] = self.running[0], self.strings.code(line)

    @unchecked
    def _mark(self, thing: int, marks: int, count: int = 0) -> int:
        """Returns the marks that it had."""
        if not compiling():
            vars(self).pop("read", None)
            before = self.marks.get(thing, 0) | (thing in self.looked)
            self.marks[thing] = (before | marks) + count
            return before
        table, call = self.table, self.status[0] << 31 | self.running[0]
        mask = len(table) // 3 - 1
        slot, probes = slot_for(thing, mask), 0
        while table[3 * slot + 1] == call and table[3 * slot] != thing:
            slot, probes = (slot + 1) & mask, probes + 1
            if probes > _MOST_PROBES:
                self.status[1] = 1
                hand_over()
        before = table[3 * slot + 2] * (table[3 * slot + 1] == call)
        table[3 * slot], table[3 * slot + 1] = thing, call
        table[3 * slot + 2] = (before | marks) + count
        return before

    def _mark_by_call(self, thing: int, marks: int, count: int = 0) -> int:
        """`_mark`, a little slower, in far less machine code."""
        if not compiling():
            return self._mark(thing, marks, count)
        before = _mark_natively(self, thing, marks, count)
        if before < 0:
            hand_over()
        return before

    # Between calls

    def end_call(self) -> None:
        """In Python. Until the next call changes something, its reads need only be listed."""
        self.looked.clear()
        self.marks.clear()
        self.whole_layers.clear()
        vars(self)["read"] = self.looked.setdefault

    def make_room(self) -> bool:
        """Returns whether it was lacking."""
        full, self.status[1] = self.status[1] and len(self.table) < 3 * _MOST_SLOTS, 0
        if full:
            self.table = np.zeros(4 * len(self.table), np.int64).data
        return self.guards.make_room() or bool(full)

    def forget_last_call(self) -> None:
        row, rows = self.running[0], self.guards.entries[:, ROW]
        self.guards.used[0] = bisect_left(rows, True, key=lambda each: each == row)
        self.status[0] += 1

    def end_phase(self) -> None:
        self.guards.used[0] = 0
        self.status[0] += 1


@kernel
def _mark_natively(notes: Notes, thing: int, marks: int, count: int) -> int:
    return notes._mark(thing, marks, count)
