"""The neighbour index: agents counting-sorted into bins about as wide as a query's reach.

Results are put in id order, so the index only ever changes how fast a query is.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import NEVER, bit_length, equal, keep, near
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats, Record
from sandbox.space.answers import LOOKED, WASTED, Found, Points
from sandbox.space.chance import slot_for, table_length
from sandbox.space.geometry import Space
from sandbox.space.vec import Vec, new

# Bins of level n serve reaches of up to FINEST * 2**n, and over half that.
# The last level spans any world.
FINEST, LEVELS = 2.0**-8, 50
_WIDEST = FINEST * 2.0 ** (LEVELS - 1)
_CUTS = ((0.25, 3), (0.5, 3), (1, 3), (2, 3), (4, 3), (8, 12))  # a stretch, and bins for each agent
NOBODY, COSTLY = -1, -2  # from `closest`
# The efforts that are worth as much as a search of a tree, its building for each agent, and the
# call in Python that starts that.
_A_SEARCH, _A_LEAF, _A_START = 96, 24, 50_000


class Bins(Record):
    """A run of rows by bin. Where bins would far outnumber agents, they share a hash table."""

    VARYING = ("fresh", "made_after")
    fresh: bool
    made_after: int  # how many changes to its agents
    made_for: int  # that many agents, at most
    by_cell: bool  # it holds each agent's cell, not its exact place
    hashed: bool
    crowded: bool  # a query often meets more than eight in a line of bins
    mask: int
    counts: tuple[int, int, int]  # bins along each axis
    scales: tuple[float, float, float]  # bins per unit of length
    shift: float  # keeps whole coordinates off the borders between bins
    first: memoryview  # for each bin, its first entry
    entries: memoryview  # tags
    coordinates: Floats  # all the entries' x, then y, then z
    keys: memoryview  # if hashed, each entry's bin
    slots: memoryview  # of each row, while it is being filled
    reach: Floats  # the longest of the queries since that was last asked; or -1

    def __init__(self) -> None:
        super().__init__()
        self.fresh = self.by_cell = self.hashed = self.crowded = False
        self.mask, self.counts, self.scales, self.shift = 0, (1, 1, 1), (1.0, 1.0, 1.0), 0.0
        self.made_for = self.made_after = -1
        self.reach, self._width = np.full(1, -1.0).data, 0.0
        self._make_room(0, 0, 1)

    def _make_room(self, bins: int, agents: int, dims: int) -> None:
        self.first = np.empty(bins + 2, np.int32).data
        self.entries = np.empty(agents + 16, np.int64).data  # lanes read past the last
        self.slots = np.empty(agents, np.int32).data
        self.coordinates = np.zeros(len(self.entries) * dims).data
        self.keys = np.empty(len(self.entries) * self.hashed, np.int64).data

    def build(self, points: Points, start: int, count: int, level: int, by_cell: bool) -> None:
        widest = FINEST * 2.0**level
        width = max(self._width, min(max(self.reach[0] * (1 + 1e-9), widest / 2), widest))
        if width > self._width or not self.suits(count):
            self._width = widest if 0 < self._width < width else width  # queries that differ
            self._lay_out(points.space, count + count // 4 + 16, by_cell)
        fill(points, self, start, count)
        self.fresh = True

    @unchecked
    def suits(self, count: int) -> bool:
        return self.made_for // 4 - 16 <= count <= self.made_for

    def _lay_out(self, space: Space, agents: int, by_cell: bool) -> None:
        self.made_for, self.by_cell = agents, by_cell and not space.grid
        whole = by_cell or space.grid
        self.shift = 0.5 if whole else 0.0
        most = [size if whole else 1 << 20 for size in space.size]
        width = self._width

        # A line of bins is read as one run, so how it is cut up only trades strangers met against
        # empty bins to count through.
        def cut(stretch: float, across: float = width) -> list[int]:
            sides = zip(space.size, (width * stretch, across, across), most, strict=False)
            return [max(1, min(int(size / wide), limit)) for size, wide, limit in sides]

        fitting = (cut(s) for s, each in _CUTS if math.prod(cut(s)) <= each * agents + 256)
        counts = next(fitting, [])
        self.hashed, counts = not counts, counts or cut(2, 2 * width)  # each costs a lookup
        self.crowded = agents * 3 * width / space.size[0] > 4 * math.prod(counts[1:])
        self.counts = (*counts, 1, 1)[:3]  # type: ignore[assignment]
        self.scales = tuple(n / size for n, size in zip(self.counts, space.extent, strict=True))  # type: ignore[assignment]
        self.mask = table_length(agents) - 1
        self._make_room(self.mask + 1 if self.hashed else math.prod(counts), agents, space.dims)


@unchecked
def level_for(reach: float) -> int:
    return bit_length(max(math.ceil(min(reach, _WIDEST) * (1 / FINEST)) - 1, 0))


@unchecked
def square_within(radius: float) -> float:
    """The largest square whose root is at most `radius`, so `within` agrees with `distance`."""
    square = radius * radius
    for _ in range(2):
        above = square + square * (2.0**-53 + 2.0**-105)
        square = above if math.sqrt(above) <= radius else square
    return square


@unchecked
def _indexed_place(points: Points, bins: Bins, row: int) -> Vec:
    space = points.space
    place = space.read(points.pos, row)
    if not space.grid and bins.by_cell:
        place = new(Vec, (float(x) for x in space.cell_of(place)))
    return new(Vec, (float(x) for x in place))


@unchecked
def _key(bins: Bins, place: Vec) -> int:
    key = 0
    for back in range(len(place)):
        axis = len(place) - 1 - back
        along = int((place[axis] + bins.shift) * bins.scales[axis])
        key = key * bins.counts[axis] + min(along, bins.counts[axis] - 1)
    return key


@unchecked
def _slot(bins: Bins, key: int) -> int:
    return slot_for(key, bins.mask) if bins.hashed else key


@kernel
def fill(points: Points, bins: Bins, start: int, count: int) -> int:
    first = bins.first
    for i in range(len(first)):
        first[i] = 0
    for i in range(count):
        bins.slots[i] = slot = _slot(bins, _key(bins, _indexed_place(points, bins, start + i)))
        first[slot + 2] += 1
    total = 0
    for i in range(len(first)):
        total += first[i]
        first[i] = total
    for row in range(start, start + count):
        place, slot = _indexed_place(points, bins, row), bins.slots[row - start]
        entry = first[slot + 1]
        first[slot + 1] = entry + 1
        for axis in range(points.space.dims):
            bins.coordinates[axis * len(bins.entries) + entry] = place[axis]
        bins.entries[entry] = points.ids[row] << points.row_bits | row
        if bins.hashed:
            bins.keys[entry] = _key(bins, place)
    return 0


@unchecked
def span(space: Space, bins: Bins, axis: int, centre: float, reach: float) -> tuple[int, int]:
    """The first and last bin along an axis. On a torus they may run past either end."""
    if axis >= space.dims:
        return 0, 0
    size, count = space.extent[axis], bins.counts[axis]
    reach = min(reach, float(size)) + size * 1e-13
    low = math.floor((centre + bins.shift - reach) * bins.scales[axis])
    high = math.floor((centre + bins.shift + reach) * bins.scales[axis])
    if not space.wrapping[axis]:
        return max(low, 0), min(high, count - 1)
    return (low, high) if high - low < count else (0, count - 1)


@unchecked
def _squared_distance(space: Space, a: Any, b: Any) -> float:
    total = 0.0
    for axis in range(space.dims):
        d = abs(b[axis] - a[axis])
        if space.wrapping[axis]:
            d = min(d, space.extent[axis] - d)
        total = total + d * d if axis else d * d
    return total


@unchecked
def _sift(found: Found, bins: Bins, n: int, at: int, end: int, query: Any, only: int = 255) -> int:
    """Add those that are wanted of the eight entries from `at`, as far as `end`."""
    space, (skip, centre, limit, cube) = found.points.space, query
    sizes = tuple(
        n if wraps else None for n, wraps in zip(space.size, space.wrapping, strict=False)
    )
    lanes = near(bins.coordinates, at, len(bins.entries), centre[: space.dims], sizes, limit, cube)
    lanes &= only & ~equal(bins.entries, at, skip) & ~(-1 << min(max(end - at, 0), 8))
    return keep(bins.entries, at, lanes, found.tags, n)


@unchecked
def _gather(found: Found, bins: Bins, n: int, reach: float, query: Any) -> int:
    space, centre = found.points.space, query[1]
    nx, ny, nz = bins.counts
    left, right = span(space, bins, 0, centre[0], reach)
    top, bottom = span(space, bins, 1, centre[1], reach)
    front, back = span(space, bins, 2, centre[2], reach)
    inside = (left | top | front) >= 0 and right < nx and bottom < ny and back < nz
    if inside and not bins.hashed and bottom - top < 3 and back - front < 3:
        # The usual case. Sifting more than is there costs less than a branch on how much is.
        for dz in range(3 if space.dims > 2 else 1):
            for dy in range(3 if space.dims > 1 else 1):
                z, y = front + dz, top + dy
                line = (min(z, back) * ny + min(y, bottom)) * nx
                at = bins.first[line + left]
                end = bins.first[line + right + 1] * ((y <= bottom) & (z <= back))
                n, at = _sift(found, bins, n, at, end, query), at + 8
                if bins.crowded:
                    n, at = _sift(found, bins, n, at, end, query), at + 8
                while at < end:
                    n, at = _sift(found, bins, n, at, end, query), at + 8
                    found.effort[LOOKED] += 1
        return n
    for key, run in runs(space, bins, ((left, right), (top, bottom), (front, back))):
        n = _sift_bins(found, bins, n, key, run, query)
    return n


@unchecked
def runs(space: Space, bins: Bins, spans: Any) -> Iterator[tuple[int, int]]:
    """The first of some bins whose entries lie together, and how many bins they are."""
    (nx, ny, nz), ((left, right), (top, bottom), (front, back)) = bins.counts, spans
    for z in range(front, back + 1):
        plane = (z + nz if z < 0 else z - nz if z >= nz else z) * ny if space.dims > 2 else 0
        for y in range(top, bottom + 1):
            line = (plane + (y + ny if y < 0 else y - ny if y >= ny else y)) * nx
            x = left
            while x <= right:
                start = x + nx if x < 0 else x - nx if x >= nx else x
                run = 1 if bins.hashed else min(right - x + 1, nx - start)
                yield line + start, run
                x += run


@unchecked
def _sift_bins(found: Found, bins: Bins, n: int, key: int, run: int, query: Any) -> int:
    home = _slot(bins, key)
    at, end = bins.first[home], bins.first[home + run]
    while True:
        ours = equal(bins.keys, at, key) if bins.hashed else 255
        n, at = _sift(found, bins, n, at, end, query, ours), at + 8
        if at >= end:
            return n
        found.effort[LOOKED] += 1


@kernel
def gather_ball(
    found: Found, bins: Bins, n: int, skip: int, x: float, y: float, z: float, square: float
) -> int:
    """Add to the `n` tags found so far those in a ball, apart from `skip`. Returns the new n."""
    return _gather(found, bins, n, math.sqrt(square), (skip, (x, y, z), square, False))


@kernel
def gather_cube(
    found: Found, bins: Bins, n: int, skip: int, x: float, y: float, z: float, area: float
) -> int:
    query = skip, (x, y, z), area, True
    if area:
        return _gather(found, bins, n, area, query)
    cell = new(Vec, (x, y, z)[: found.points.space.dims])
    return _sift_bins(found, bins, n, _key(bins, cell), 1, query)


@kernel
def closest(found: Found, n: int, x: float, y: float, z: float, among: int) -> int:
    """The row of the nearest of the tags found; of equals, the lowest id.

    It is COSTLY once a tree of the `among` agents would have been cheaper than this tick's looking.
    """
    points, mask, effort = found.points, (1 << found.points.row_bits) - 1, found.effort
    wasted, effort[LOOKED] = effort[LOOKED] + n - _A_SEARCH, 0
    if wasted > 0:
        effort[WASTED] += wasted
        if effort[WASTED] > _A_LEAF * among + _A_START:
            return COSTLY
    best, shortest = NEVER, math.inf
    for i in range(n):
        tag = found.tags[i]
        there = points.space.read(points.pos, tag & mask)
        distance = math.sqrt(_squared_distance(points.space, (x, y, z), there))
        if distance < shortest or (distance == shortest and tag < best):
            best, shortest = tag, distance
    return best & mask if n else NOBODY
