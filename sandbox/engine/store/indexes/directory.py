"""From an id to its row."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import beforehand, unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.roster import Roster
from sandbox.space.chance import next_slot, table_length


class Directory(Record):
    """A hash table of rows plus one. An entry counts only while its row still has that id."""

    VARYING = ("fresh", "entries", "direct")
    roster: Roster
    fresh: bool
    entries: int
    table: memoryview
    batch: memoryview
    direct: int  # each id below this is its own row; 0 from any `note` until the next build

    def __init__(self, roster: Roster) -> None:
        super().__init__()
        self.roster = roster
        self.table = np.zeros(1, np.int32).data
        self.batch = np.zeros(0, np.int64).data
        self.fresh, self.entries, self.direct = False, 0, 0

    @beforehand
    def refresh(self) -> None:
        if not self.fresh:
            self.make_room(0)

    def make_room(self, spare: int) -> None:
        """Be ready for that many calls of `enter`."""
        if not self.fresh or 2 * (self.entries + spare) >= len(self.table):
            self._build(spare + self.roster.total // 4)

    def _build(self, spare: int) -> None:
        self.table = np.empty(table_length(self.roster.total + spare + 1), np.int32).data
        self.fresh = False
        refill(self)

    def note_all(self, rows: np.ndarray) -> None:
        self.direct = 0
        if self.fresh:
            self.batch = rows.astype(np.int64).data
            _note_batch(self)

    @unchecked
    def note(self, row: int) -> None:
        """That row holds another agent than it did."""
        self.entries, self.direct = self.entries + 1, 0
        self.fresh = self.fresh and 2 * self.entries < len(self.table)
        if self.fresh:
            self.enter(row)

    def rows_of(self, ids: np.ndarray) -> np.ndarray:
        """The row for each id, or -1."""
        self.refresh()
        rows = ids.astype(np.int64)
        self.batch = rows.data
        _find_batch(self)
        return rows

    @unchecked
    def find(self, agent: int) -> int:
        if 0 <= agent < self.direct:
            return agent
        table, mask = self.table, len(self.table) - 1
        slot = agent & mask
        while agent >= 0 and table[slot]:
            if self.roster.ids[table[slot] - 1] == agent:
                return table[slot] - 1
            slot = next_slot(slot, agent, mask)
        return -1

    @unchecked
    def enter(self, row: int) -> int:
        """Returns its slot."""
        agent, mask = self.roster.ids[row], len(self.table) - 1
        slot = agent & mask
        while self.table[slot]:
            slot = next_slot(slot, agent, mask)
        self.table[slot] = row + 1
        return slot


@kernel
def refill(directory: Directory) -> int:
    """Unless it is fresh. Returns 1 if its table is too small."""
    roster, table, direct = directory.roster, directory.table, 0
    if directory.fresh or 2 * (roster.total + roster.total // 8) >= len(table):
        return not directory.fresh
    for slot in range(len(table)):
        table[slot] = 0
    for row in roster.living(False):
        directory.enter(row)
        direct += roster.ids[row] == row == direct
    directory.fresh, directory.entries, directory.direct = True, roster.total, direct
    return 0


@kernel
def _note_batch(directory: Directory) -> int:
    for i in range(len(directory.batch)):
        directory.note(directory.batch[i])
    return 0


@kernel
def _find_batch(directory: Directory) -> int:
    for i in range(len(directory.batch)):
        directory.batch[i] = directory.find(directory.batch[i])
    return 0
