"""The answer to a query, and putting it in id order."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import NEVER, sort_few
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record, untouched
from sandbox.space.geometry import Space

RUN = 32  # the most tags that are sorted without a branch; or twice as many, if they are short
LOOKED, WASTED = range(2)  # by the query under way; by this tick's searches for the nearest


class Points(Record):
    """What is indexed. A tag is an id and a row in one number, which sorts by id."""

    VARYING: ClassVar[tuple[str, ...]] = ("next_id",)
    space: Space
    ids: memoryview
    pos: memoryview
    row_bits: int
    next_id: int

    @unchecked
    def has_short_tags(self) -> bool:
        """Those born in a round are beyond `next_id`, but each has a row."""
        return self.next_id + len(self.ids) < 1 << 31 - self.row_bits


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
        self.tags, self.spare = (untouched(agents + 3 * RUN, np.int64).data for _ in range(2))


@kernel
def sort_into_rows(found: Found, n: int) -> int:
    """Leave in `found.spare` the rows of the tags found, in id order."""
    found.effort[LOOKED] = 0
    if found.points.has_short_tags():
        _sort(found, n, 32)
    else:
        _sort(found, n, 64)
    return n


@kernel
def rows_of(found: Found, n: int) -> int:
    """Likewise, in any order."""
    found.effort[LOOKED] = 0
    for i in range(n):
        found.spare[i] = found.tags[i] & (1 << found.points.row_bits) - 1
    return n


@unchecked
def _sort(found: Found, n: int, bits: int) -> None:
    tags, rows, mask = found.tags, found.spare, (1 << found.points.row_bits) - 1
    run = 2 * RUN * 32 // bits
    if n <= 16:
        sort_few(tags, 0, n, 16, bits, mask, rows)
    elif bits == 32 and n <= RUN:
        sort_few(tags, 0, n, RUN, bits, mask, rows)
    else:
        for start in range(0, n, run):
            sort_few(tags, start, min(n - start, run), run, bits, -1, tags)
        _merge_runs(tags, rows, n, run)
        for i in range(n):
            rows[i] = tags[i] & mask


@unchecked
def _merge_runs(tags: memoryview, spare: memoryview, n: int, width: int) -> None:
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
