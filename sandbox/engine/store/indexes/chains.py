"""A neighbour index that follows each move, for a round. Each bin is a linked list of rows."""

from __future__ import annotations

import math

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.space.answers import LOOKED, Found, Points
from sandbox.space.chance import slot_for, table_length
from sandbox.space.vec import Vec, new

_MOST_ALONG = 1 << 20


def side_holding(agents: int, places: np.ndarray, least: float = 0.0) -> float:
    """Of a cube with about that many where the crowd is, which may be a corner of a vast world."""
    count, dims = places.shape
    sample = np.sort(places[:: count // 1000 + 1], axis=0)
    middle_half = sample[len(sample) * 3 // 4] - sample[len(sample) // 4]
    return float(agents * np.prod(np.maximum(2.0 * middle_half, least)) / count) ** (1 / dims)


class Chains(Record):
    """Of one kind. Links are its own row numbers plus one, and bins share a hash table."""

    points: Points
    fresh: bool
    base: int
    hashed: bool
    counts: tuple[int, int, int]  # bins along each axis
    scales: tuple[float, float, float]  # bins per unit of length
    heads: memoryview
    after: memoryview
    before: memoryview
    bins: memoryview  # of each row

    def __init__(self, points: Points) -> None:
        super().__init__()
        self.points, self.fresh, self.hashed, self.base = points, False, False, 0
        self.counts, self.scales = (1, 1, 1), (1.0, 1.0, 1.0)
        self.heads = self.after = self.before = np.zeros(0, np.int32).data
        self.bins = np.zeros(0, np.int64).data
        self.reach, self.wanted_until = 0.0, -1  # of the query that last lacked it, and a tick

    def build(self, places: np.ndarray, base: int, room: int) -> None:
        """`places` are those of the rows from `base`, of which there may come to be `room`."""
        space = self.points.space
        spacing = side_holding(2, places) if len(places) else 0.0
        # A crowd on one spot says nothing of how it will spread.
        side = max(spacing, 1.0 if space.grid else min(self.reach / 2, 1.0) or 1.0)
        counts = [max(1, min(int(size / side), _MOST_ALONG)) for size in space.size]
        self.counts = (*counts, 1, 1)[:3]  # type: ignore[assignment]
        self.scales = tuple(n / size for n, size in zip(self.counts, space.extent, strict=True))  # type: ignore[assignment]
        self.heads = np.zeros(table_length(room), np.int32).data
        self.hashed = math.prod(counts) >= len(self.heads)
        self.after, self.before = (np.empty(room, np.int32).data for _ in range(2))
        self.bins, self.base, self.fresh = np.empty(room, np.int64).data, base, True
        _enter_rows(self, len(places))

    @unchecked
    def enter(self, row: int) -> None:
        space, own, key = self.points.space, row - self.base, 0
        place = space.read(self.points.pos, row)
        for back in range(space.dims):
            axis = space.dims - 1 - back
            along = min(int(place[axis] * self.scales[axis]), self.counts[axis] - 1)
            key = key * self.counts[axis] + along
        slot = self.slot(key)
        first, self.heads[slot] = self.heads[slot], own + 1
        self.bins[own], self.after[own], self.before[own] = key, first, 0
        if first:
            self.before[first - 1] = own + 1

    @unchecked
    def leave(self, row: int) -> None:
        own = row - self.base
        after, before = self.after[own], self.before[own]
        if before:
            self.after[before - 1] = after
        else:
            self.heads[self.slot(self.bins[own])] = after
        if after:
            self.before[after - 1] = before

    @unchecked
    def slot(self, key: int) -> int:
        return slot_for(key, len(self.heads) - 1) if self.hashed else key

    @unchecked
    def span(self, axis: int, centre: float, reach: float) -> tuple[int, int]:
        """The first bin and how many. They wrap even at a closed edge, which only wastes a look."""
        if axis >= self.points.space.dims:
            return 0, 1
        size, count = self.points.space.extent[axis], self.counts[axis]
        reach = min(reach, float(size)) + size * 1e-13
        low = math.floor((centre - reach) * self.scales[axis])
        high = math.floor((centre + reach) * self.scales[axis])
        return low % count, min(high - low + 1, count)


@kernel
def _enter_rows(chains: Chains, count: int) -> int:
    for own in range(count):
        chains.enter(chains.base + own)
    return 0


@kernel
def follow_move(chains: Chains, row: int) -> int:
    chains.leave(row)
    chains.enter(row)
    return 0


@kernel
def gather_chained(
    found: Found,
    chains: Chains,
    count: int,
    n: int,
    skip: int,
    x: float,
    y: float,
    z: float,
    limit: float,
    cube: int,
) -> int:
    """As `bins.gather_ball` or `gather_cube`, among `count` rows."""
    reach = limit + (not found.points.space.grid) if cube else math.sqrt(limit)
    query = skip, new(Vec, (x, y, z)[: found.points.space.dims]), limit, cube
    (left, wide), (top, high) = chains.span(0, x, reach), chains.span(1, y, reach)
    front, deep = chains.span(2, z, reach)
    if wide * high * deep > count:
        for own in range(count):
            n = _try(found, n, chains.base + own, query)
        found.effort[LOOKED] += count
        return n
    (nx, ny, nz), looked = chains.counts, 0
    for k in range(front, front + deep):
        for j in range(top, top + high):
            line = ((k - nz * (k >= nz)) * ny + j - ny * (j >= ny)) * nx
            for i in range(left, left + wide):
                key = line + i - nx * (i >= nx)
                link = chains.heads[chains.slot(key)]
                while link:
                    if chains.bins[link - 1] == key:
                        n = _try(found, n, chains.base + link - 1, query)
                    link, looked = chains.after[link - 1], looked + 1
    found.effort[LOOKED] += looked + wide * high * deep
    return n


@unchecked
def _try(found: Found, n: int, row: int, query: tuple[int, Vec, float, int]) -> int:
    points, (skip, centre, limit, cube) = found.points, query
    place, apart = points.space.read(points.pos, row), 0.0
    if cube:
        for along in points.space.offset(centre, points.space.cell_of(place)):
            apart = max(apart, abs(along))
    else:
        for along in points.space.offset(centre, place):
            apart += along * along
    found.tags[n] = tag = points.ids[row] << points.row_bits | row
    return n + ((apart <= limit) & (tag != skip))
