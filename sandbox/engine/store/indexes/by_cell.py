"""From a cell to the agents of one kind that are in it, where several may be."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import beforehand, unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.space.answers import Found, Points
from sandbox.space.chance import slot_for, table_length


class ByCell(Record):
    """Each slot begins a chain of the kind's own rows plus one."""

    VARYING = ("made_after", "base", "count")
    made_after: int  # how many changes to the kind
    base: int
    count: int
    hashed: bool
    heads: memoryview
    after: memoryview
    slots: memoryview  # of each row

    def __init__(self, points: Points, kind: Callable[[], tuple[int, int, int, int]]) -> None:
        """`kind` gives its changes, first row, count and capacity."""
        super().__init__()
        self._points, self._kind, self.hashed = points, kind, False
        self.made_after, self.base, self.count = -1, 0, 0
        self.heads = self.after = self.slots = _NONE

    @beforehand
    def refresh(self) -> None:
        changes, base, count, capacity = self._kind()
        if changes == self.made_after:
            return
        if len(self.after) != capacity or not len(self.heads):
            cells, length = self._points.space.cells, min(table_length(4 * capacity), 1 << 30)
            self.hashed, self.count = cells > length, 0
            self.heads = np.zeros(min(cells, length), np.int32).data
            self.after, self.slots = (np.empty(capacity, np.int32).data for _ in range(2))
        fill(self, self._points, base, count)
        self.made_after = changes

    @unchecked
    def slot(self, cell: int) -> int:
        """Cells that are side by side stay so."""
        mask = len(self.heads) - 1
        return (slot_for(cell >> 6, mask) + cell) & mask if self.hashed else cell


_NONE = np.zeros(0, np.int32).data


@kernel
def fill(index: ByCell, points: Points, base: int, count: int) -> int:
    space, heads = points.space, index.heads
    for own in range(index.count):
        heads[index.slots[own]] = 0
    for own in range(count):
        index.slots[own] = slot = index.slot(space.number_of(space.read(points.pos, base + own)))
        index.after[own], heads[slot] = heads[slot], own + 1
    index.base, index.count = base, count
    return 0


@kernel
def gather_cell(found: Found, index: ByCell, n: int, skip: int, cell: int) -> int:
    """Add to the `n` tags found so far those in that cell, but for one row. Returns the new n."""
    points, link = found.points, index.heads[index.slot(cell)]
    while link:
        row, space = index.base + link - 1, points.space
        found.tags[n] = points.ids[row] << points.row_bits | row
        n += row != skip and not (
            index.hashed and space.number_of(space.read(points.pos, row)) != cell
        )
        link = index.after[link - 1]
    return n
