"""Lines between places: the parts of them in sight, and the points that draw those."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sandbox.space.geometry import Space

COVERINGS = 2  # lines are thinned out once their points would cover the picture this many times
LEAP = 1 / 8  # of the world


class Lines(NamedTuple):
    start: np.ndarray  # (n, dims)
    step: np.ndarray  # from there to the other end
    colour: np.ndarray  # packed
    rank: np.ndarray  # 0 to 1, the same from tick to tick; in a crowd the lowest are drawn

    def only(self, chosen: np.ndarray) -> Lines:
        return Lines(*rows_of(self, chosen))


def rows_of(columns: Iterable[np.ndarray], chosen: np.ndarray) -> list[np.ndarray]:
    """By a mask, or by their numbers."""
    rows = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
    return [column.take(rows, axis=0) for column in columns]


def rank_of(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For lines between agents with these ids."""
    mixed = (a.astype(np.uint32) * np.uint32(0x9E3779B1) ^ b.astype(np.uint32)) * np.uint32(
        0x85EBCA6B
    )
    return mixed.astype(np.float32) / 2**32


def inside(
    places: np.ndarray, space: Space, low: Sequence[float], high: Sequence[float]
) -> np.ndarray:
    found = np.ones(len(places), bool)
    for axis, size in enumerate(space.size):
        if (width := high[axis] - low[axis]) < size:
            along = places[:, axis] - low[axis] % size
            found &= ((along >= 0) & (along < width)) | (along < width - size)
    return found


def in_slice(places: np.ndarray, space: Space, slice_: int) -> np.ndarray:
    z, depth = np.floor(places[:, 2] + (0.5 - space.to_middle.z)), space.size.z
    return (z % depth if space.wrapping[2] else np.minimum(z, depth - 1)) == slice_


def short_way(space: Space, step: np.ndarray) -> np.ndarray:
    size = np.array(space.size, float)
    return step - np.round(step / size) * size * space.wrapping


def within(lines: Lines, space: Space, low: Sequence[float], high: Sequence[float]) -> Lines:
    """The parts in a box no larger than the world, which may lie across a seam, as lines may."""
    for axis, (size, wraps) in enumerate(zip(space.size, space.wrapping, strict=True)):
        if wraps:
            start = low[axis] + (lines.start[:, axis] - low[axis]) % size
            beyond = np.floor((start + lines.step[:, axis] - low[axis]) / size)
            again = np.flatnonzero(beyond)  # these come in at the other side
            lines = lines.only(np.concatenate([np.arange(len(start)), again]))
            lines.start[:, axis] = np.concatenate([start, start[again] - beyond[again] * size])
        lines = clipped(lines, axis, low[axis], high[axis])
    return lines


def clipped(lines: Lines, axis: int, low: float, high: float) -> Lines:
    start, step = lines.start[:, axis], lines.step[:, axis]
    with np.errstate(all="ignore"):
        ends = (np.array([[low], [high]]) - start) / step
    level, between = step == 0, (start >= low) & (start <= high)
    enter = np.where(level, 0, np.maximum(ends.min(axis=0), 0))
    leave = np.where(level, between, np.minimum(ends.max(axis=0), 1))
    kept = enter < leave
    lines, enter, leave = lines.only(kept), enter[kept, None], leave[kept, None]
    return lines._replace(start=lines.start + lines.step * enter, step=lines.step * (leave - enter))


def moves_between(before: Any, after: Any, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """Of two sets of agents: the later one's rows for those in both, and how they have moved.

    One that has leapt is left out, since it took no way between its places.
    """
    _, then, now = np.intersect1d(before.ids, after.ids, assume_unique=True, return_indices=True)
    moves = short_way(space, after.pos[now] - before.pos[then])
    near = abs(moves).max(axis=1, initial=0) <= max(max(space.size) * LEAP, 2)
    return now[near], moves[near]


def _lengths(lines: Lines) -> np.ndarray:
    return np.ceil(np.abs(lines.step).max(axis=1, initial=0)).astype(np.intp) + 1


def thinned(lines: Lines, most: float) -> np.ndarray:
    """The rows of flat lines that have no more than that many points, in drawing order."""
    order = np.argsort(lines.rank, kind="stable")
    return order[np.cumsum(_lengths(lines)[order]) <= most][::-1]


def points(lines: Lines, shape: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of flat lines, on a raster of (rows, columns): each point's row, column and line."""
    order = thinned(lines, COVERINGS * shape[0] * shape[1])
    counts = _lengths(lines)[order]
    whose = np.repeat(order, counts)
    along = np.arange(len(whose)) - np.repeat(np.cumsum(counts) - counts, counts)
    strides = lines.step[order].T / np.maximum(counts - 1, 1)
    across, down = (
        np.floor(start.repeat(counts) + stride.repeat(counts) * along).astype(np.intp)
        for start, stride in zip(lines.start[order].T, strides, strict=True)
    )
    on = (across >= 0) & (across < shape[1]) & (down >= 0) & (down < shape[0])
    return down[on], across[on], whose[on]
