"""The answer to a query, and putting it in id order."""

from __future__ import annotations

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import NEVER, sort_few
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record, untouched
from sandbox.space.geometry import Space

RUN = 32  # the most tags that are sorted without a branch
LOOKED, WASTED = range(2)  # by the query under way; by this tick's searches for the nearest


class Points(Record):
    """What is indexed. A tag is an id and a row in one number, which sorts by id."""

    space: Space
    ids: memoryview
    pos: memoryview
    row_bits: int


class Found(Record):
    """One thread's answer to a query, with room for every agent."""

    points: Points
    tags: memoryview
    spare: memoryview
    effort: memoryview  # in steps of about one agent found

    def __init__(self, points: Points) -> None:
        super().__init__()
        self.points, self.effort = points, np.zeros(24, np.int64)[8:10].data  # padded, for threads
        self.make_room(0)

    def make_room(self, agents: int) -> None:
        self.tags, self.spare = (untouched(agents + 2 * RUN, np.int64).data for _ in range(2))


@kernel
def sort_into_rows(found: Found, n: int) -> int:
    """Leave in `found.spare` the rows of the tags found, in id order."""
    tags, rows, mask = found.tags, found.spare, (1 << found.points.row_bits) - 1
    found.effort[LOOKED] = 0
    if n <= 16:
        sort_few(tags, 0, n, 16, mask, rows)
    elif n <= RUN:
        sort_few(tags, 0, n, RUN, mask, rows)
    else:
        for start in range(0, n, RUN):
            sort_few(tags, start, min(n - start, RUN), RUN, -1, tags)
        _merge_runs(tags, rows, n)
        for i in range(n):
            rows[i] = tags[i] & mask
    return n


@unchecked
def _merge_runs(tags: memoryview, spare: memoryview, n: int) -> None:
    width = RUN
    while width < n:
        for i in range(n):
            spare[i] = tags[i]
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            left, right = start, middle
            for i in range(start, end):
                a = spare[left] if left < middle else NEVER
                b = spare[right] if right < end else NEVER
                tags[i] = min(a, b)
                left, right = left + (a <= b), right + (a > b)
        width *= 2
