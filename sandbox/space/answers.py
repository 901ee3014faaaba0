"""The answer to a query, and putting it in id order."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import LANES, NEVER, sort_few
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats, Record, untouched
from sandbox.space.geometry import Space

RUN = 32  # the most tags that are sorted without a branch; or twice as many, if they are short
PADDING = 3 * RUN  # words that a sort may read and write beyond its tags
LOOKED, WASTED = range(2)  # by the query under way; by this tick's searches for the nearest
UNFINISHED = 2  # there too: the rows in hand have been through lanes, and then a fault has come


class Points(Record):
    """What is indexed. A tag is an id and a row in one number, which sorts by id."""

    VARYING: ClassVar[tuple[str, ...]] = ("next_id",)
    space: Space
    ids: memoryview
    pos: memoryview
    row_bits: int
    next_id: int

    @unchecked
    def tags_fit(self, bits: int) -> bool:
        """Those born in a round are beyond `next_id`, but each has a row."""
        return self.next_id + len(self.ids) < 1 << max(bits - self.row_bits, 0)


class Found(Record):
    """One thread's answer to a query, with room for every agent."""

    points: Points
    tags: memoryview
    spare: memoryview
    effort: memoryview  # in steps of about one agent found
    centres: Floats  # these are for `lane_queries`: each lane's x, then y, then z
    own_rows: memoryview
    order: memoryview
    done: memoryview  # for each row, whether it has run in a lane

    def __init__(self, points: Points) -> None:
        super().__init__()
        words = np.zeros(20 + 4 * LANES, np.int64)[8:]  # padded, for threads
        self.points, self.effort, self.own_rows = points, words[:3].data, words[4:][:LANES].data
        self.centres = words[4 + LANES :][: 3 * LANES].view(float).data
        self.make_room(0)

    def make_room(self, agents: int) -> None:
        room = agents + min(4 * agents, 1024) + PADDING  # lanes keep all of a call's answers
        self.tags, self.spare = (untouched(room, np.int64).data for _ in range(2))
        self.order = untouched(LANES * agents + 1, np.int32).data
        self.done = untouched(agents, np.bool_).data


@kernel
def sort_into_rows(found: Found, n: int) -> int:
    """Leave in `found.spare` the rows of the tags found, in id order."""
    found.effort[LOOKED], mask = 0, (1 << found.points.row_bits) - 1
    if found.points.tags_fit(31):
        sort_tags(found, 0, n, 32, mask)
    else:
        sort_tags(found, 0, n, 64, mask)
    return n


@kernel
def rows_of(found: Found, n: int) -> int:
    """Likewise, in any order."""
    found.effort[LOOKED] = 0
    for i in range(n):
        found.spare[i] = found.tags[i] & (1 << found.points.row_bits) - 1
    return n


@unchecked
def sort_tags(found: Found, at: int, n: int, bits: int, mask: int) -> None:
    """The `n` from `at` go to the same place in `found.spare`, each `& mask`."""
    tags, rows, run = found.tags, found.spare, 2 * RUN * 32 // bits
    if n <= 16:
        sort_few(tags, at, n, 16, bits, mask, rows)
    elif bits == 32 and n <= RUN:
        sort_few(tags, at, n, RUN, bits, mask, rows)
    else:
        for start in range(0, n, run):
            sort_few(tags, at + start, min(n - start, run), run, bits, -1, tags)
        _merge_runs(tags, rows, at, at + n, run)
        for i in range(at, at + n):
            rows[i] = tags[i] & mask


@unchecked
def _merge_runs(tags: memoryview, spare: memoryview, at: int, stop: int, width: int) -> None:
    while width < stop - at:
        for i in range(at, stop):
            spare[i] = tags[i]
        for start in range(at, stop, 2 * width):
            middle, end = min(start + width, stop), min(start + 2 * width, stop)
            left, right = start, middle
            for i in range(start, end):
                a = spare[left] if left < middle else NEVER
                b = spare[right] if right < end else NEVER
                tags[i] = min(a, b)
                left, right = left + (a <= b), right + (a > b)
        width *= 2
