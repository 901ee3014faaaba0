"""One query for several agents that stand close together, and choosing such agents."""

from __future__ import annotations

import math

from sandbox.compiler.library.lane_lists import (
    END,
    HEADER,
    LENGTH_BITS,
    LENGTHS,
    one_for_each,
)
from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import LANES, equal, near
from sandbox.compiler.runtime.markers import unchecked
from sandbox.space.answers import PADDING, Found, sort_tags
from sandbox.space.bins import Bins, runs, span

TOO_MANY = -1
MOST_MEMBERS = (1 << LENGTH_BITS) - 1
MOST_LINES = 64  # of bins: agents so far apart are better served one by one


@kernel
def put_in_order(found: Found, bins: Bins, start: int, stop: int) -> int:
    """List these rows as they lie along each line of bins. Returns the list's length.

    Where a line leaves lanes to spare, its last row fills them.
    """
    order, mask, n = found.order, (1 << found.points.row_bits) - 1, 0
    across, height, depth = bins.counts
    for line in range(height * depth):
        for entry in range(bins.first[line * across], bins.first[(line + 1) * across]):
            order[n] = row = bins.entries[entry] & mask
            n += (start <= row) & (row < stop)
        while n % LANES:
            order[n], n = order[n - 1], n + 1
    return n


@kernel
def gather(found: Found, bins: Bins, n: int, square: float) -> int:
    """Add to the list being made, which has `n` members, all in a ball round each lane's centre.

    Returns the new n, or TOO_MANY.
    """
    space, reach = found.points.space, math.sqrt(square)
    spans = tuple(_span_of_all(found, bins, axis, reach) for axis in (0, 1, 2))
    (left, right), (top, bottom), (front, back) = spans
    if n < 0 or bins.hashed or (bottom - top + 1) * (back - front + 1) > MOST_LINES:
        return TOO_MANY
    sizes = tuple(
        size if wraps else None for size, wraps in zip(space.size, space.wrapping, strict=False)
    )
    at, row_mask = found.spare[0], (1 << found.points.row_bits) - 1
    tags, first, lengths = found.tags, at + HEADER, found.spare[at + LENGTHS] if n else 0
    room, stride = min(len(tags) - first - PADDING, MOST_MEMBERS), len(bins.entries)
    for key, run in runs(space, bins, spans):
        start, stop = bins.first[key], bins.first[key + run]
        if n + stop - start > room:
            return TOO_MANY
        for entry in range(start, stop):
            there = tuple(bins.coordinates[axis * stride + entry] for axis in range(space.dims))
            tag = bins.entries[entry]
            lanes = near(found.centres, 0, LANES, there, sizes, square, False, LANES)
            lanes &= ~equal(found.own_rows, 0, tag & row_mask, LANES)
            tags[first + n] = tag << LANES | lanes
            n, lengths = n + (lanes != 0), lengths + one_for_each(lanes)
    found.spare[at + LENGTHS] = lengths
    return n


@unchecked
def _span_of_all(found: Found, bins: Bins, axis: int, reach: float) -> tuple[int, int]:
    low, high = math.inf, -math.inf
    for each in tuple(found.centres[axis * LANES + lane] for lane in range(LANES)):
        low, high = each if each < low else low, each if each > high else high
    return span(found.points.space, bins, axis, (low + high) * 0.5, reach + (high - low) * 0.5)


@kernel
def finish(found: Found, n: int) -> int:
    """Put the list that is being made in id order. Returns where it is, or TOO_MANY."""
    at, points = found.spare[0], found.points
    if n < 0 or not points.tags_fit(62 - LANES):
        return TOO_MANY
    mask = (1 << points.row_bits + LANES) - 1
    if points.tags_fit(31 - LANES):
        sort_tags(found, at + HEADER, n, 32, mask)
    else:
        sort_tags(found, at + HEADER, n, 64, mask)
    found.spare[0] = found.spare[at + END] = at + HEADER + n
    return at
