"""Sharing one search, and one sort, among the agents that ask from close together.

A *tile* is a square of a two-dimensional world. The first query from it lists in id order all that
any query from it could find. Each then sifts that list, which leaves its answer in order.
"""

from __future__ import annotations

import math

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import bit_length, equal, keep, near
from sandbox.compiler.runtime.markers import as_real, as_word, unchecked
from sandbox.compiler.runtime.records import Floats, Record, untouched
from sandbox.space.answers import Found, sort_into_rows
from sandbox.space.bins import Bins, gather
from sandbox.space.chance import slot_for

_STAMP, _TILE, _REACH, _START, _LENGTH, _WORDS = 0, 1, 2, 3, 4, 5  # of a list
_COARSE = (1 << 50) - 1  # a reach is rounded up to three bits, so that like ones share lists
_FEWEST, _ENOUGH = 3.0, 12.0  # agents in a tile


class Tiles(Record):
    """One thread's lists. They go round a ring, which overwrites the oldest."""

    found: Found
    lists: memoryview  # a table in which each has one place, and gives it up to the next
    rows: memoryview
    coordinates: Floats  # all their x, then y
    written: memoryview  # how far round the ring they have gone, in all

    def __init__(self, found: Found) -> None:
        super().__init__()
        self.found, self.written = found, np.zeros(24, np.int64)[8:9].data  # padded, for threads
        self.lists = self.rows = self.written[:0]
        self.coordinates = np.zeros(0).data

    def make_room(self, agents: int) -> None:
        """Rows are sorted by place once there are too many for this to hold all of their lists."""
        length = 1 << bit_length(min(6 * agents, max(100_000, 200 * math.isqrt(agents))) + 256)
        if length != len(self.rows) and self.found.points.space.dims == 2:
            self.rows = untouched(length, np.int64).data
            self.coordinates = untouched(2 * length, float).data
            self.lists = untouched(length // 8 * _WORDS, np.int64).data


@kernel
def rows_within(tiles: Tiles, bins: Bins, me: int, x: float, y: float, square: float) -> int:
    """Leave in `found.spare` the rows in a ball, but for `me`, in id order. Returns how many."""
    found, space = tiles.found, tiles.found.points.space
    reach = as_real(as_word(math.sqrt(square)) + _COARSE & ~_COARSE)
    crowd = bins.pairs * bins.scales[0] * bins.scales[1] * (reach * reach)  # by the count
    at = -1
    if 4.0 * crowd > _FEWEST * bins.count and reach > 1e-9 * max(space.extent):
        at = _list_for(
            tiles, bins, x, y, reach if crowd > _ENOUGH * bins.count else 2.0 * reach, reach
        )
    if at < 0:
        points = found.points
        skip = points.ids[me] << points.row_bits | me if me >= 0 else -1
        query = skip, (x, y, 0.0), square, False
        return sort_into_rows(found, gather(found, bins, 0, math.sqrt(square), query))
    start, rows, n = tiles.lists[at + _START] & len(tiles.rows) - 1, tiles.rows, 0
    sizes = tuple(
        size if wraps else None for size, wraps in zip(space.size, space.wrapping, strict=False)
    )
    for eighth in range(tiles.lists[at + _LENGTH] >> 3):
        at = start + 8 * eighth
        lanes = near(tiles.coordinates, at, len(rows), (x, y), sizes, square, False)
        n = keep(rows, at, lanes & ~equal(rows, at, me), found.spare, n)
    return n


@unchecked
def _list_for(tiles: Tiles, bins: Bins, x: float, y: float, side: float, reach: float) -> int:
    """Where it is in `lists`; or -1 if it would be too long."""
    column, line, lists = int(x / side), int(y / side), tiles.lists
    tile, ring = line << 31 | column, len(tiles.rows)
    at = _WORDS * (slot_for(line, ring - 1) + column & ring // 8 - 1)
    known = (lists[at + _STAMP], lists[at + _TILE], lists[at + _REACH])
    if (
        known == (bins.stamp, tile, as_word(reach))
        and tiles.written[0] - lists[at + _START] <= ring
    ):
        return at if lists[at + _LENGTH] >= 0 else -1
    lists[at + _STAMP], lists[at + _TILE], lists[at + _REACH] = bins.stamp, tile, as_word(reach)
    lists[at + _START], lists[at + _LENGTH] = tiles.written[0], -1
    found, points = tiles.found, tiles.found.points
    width, height, _ = points.space.extent
    centre = min((column + 0.5) * side, float(width)), min((line + 0.5) * side, float(height)), 0.0
    half = (0.5 * side + reach) * (1 + 1e-9) + 1e-12 * max(width, height)
    n = gather(found, bins, 0, half, (-1, centre, half, True))
    length = n + 7 & -8
    if 4 * length > ring:
        return -1
    sort_into_rows(found, n)
    start = tiles.written[0]
    if (start & ring - 1) + length > ring:
        start = (start | ring - 1) + 1
    lists[at + _START], lists[at + _LENGTH], tiles.written[0] = start, length, start + length
    start &= ring - 1
    for i in range(max(length - 8, 0), length):  # nothing is near these
        tiles.coordinates[start + i] = tiles.coordinates[ring + start + i] = math.nan
    for i in range(n):
        tiles.rows[start + i] = row = found.spare[i]
        place = points.space.read(points.pos, row)
        tiles.coordinates[start + i], tiles.coordinates[ring + start + i] = place
    return at
