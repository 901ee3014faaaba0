"""A crowd of one small shape, painted by copying it from a table of headings and offsets."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.lanes import prefetch
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record
from sandbox.picture.pixels.raster import CELL, Marks, Raster
from sandbox.shapes import DOT

CROWD, LARGEST_RADIUS = 4000, 8.0  # marks; and pixels
HEADINGS, OFFSETS = 48, 4  # to a turn; and to a pixel, each way
_AHEAD = 2  # marks
_APART = 0xFF0000FF00FF  # green, red and blue, with room for each to be multiplied


class Stamps(Record):
    """Each is a run of the pixels that the shape touches. The last heading is none."""

    reach: int  # pixels from its middle, at most
    starts: memoryview
    weights: memoryview  # the shares of what is under and of the colour, and the rim's colour
    across: memoryview
    down: memoryview
    steps: memoryview  # those two in one, for a raster of this width

    def __init__(self, shape: int, radius: float, width: int) -> None:
        super().__init__()
        middle, headings = math.ceil(1.5 * radius) + 2, 1 if shape == DOT else HEADINGS + 1
        turn, down, across = np.indices((headings, OFFSETS, OFFSETS)).reshape(3, -1)
        side, angle, headed = 2 * middle + 1, turn * math.tau / HEADINGS, turn < HEADINGS
        x = middle + (across + 0.5) / OFFSETS
        y = middle + (down + 0.5) / OFFSETS + side * np.arange(len(turn))

        def painted(under: int, colour: int) -> np.ndarray:
            raster = Raster(np.full((side * len(turn), side), under, np.uint32))
            dx, dy = np.cos(angle) * headed, np.sin(angle) * headed
            raster.paint(Marks(x, y, radius, shape, colour, dx, dy))
            return raster.array.reshape(-1, side, side).astype(np.int64)

        # Green on red gives both shares, once the rim's own colour is taken away.
        rim = painted(0, 0)
        shares = painted(0xFF0000, 0x00FF00) - rim
        stamp, row, column = at = np.nonzero(shares != 0xFF0000)
        under, own = shares[at] >> 16, shares[at] >> 8 & 255
        own += own == 255  # of 256
        self.weights, self.reach = (rim[at] << 32 | own << 16 | under).data, middle
        self.across, self.down = (column - middle).data, (row - middle).data
        self.steps = ((row - middle) * width + column - middle).data
        self.starts = np.searchsorted(stamp, np.arange(len(turn) + 1)).data


_stamps_of = lru_cache(maxsize=4)(Stamps)


def paint_crowd(raster: Raster, marks: Marks) -> None:
    """As `raster.paint`, to an eighth of a pixel."""
    shape, radius = _only_value(marks.outline), _only_value(marks.radius)
    if len(marks.x) < CROWD or not (shape < CELL and radius <= LARGEST_RADIUS):
        raster.paint(marks)
        return
    turn: Any = 0
    if shape != DOT:
        turn = np.rint(np.arctan2(marks.dy, marks.dx) * (HEADINGS / math.tau)) % HEADINGS
        turn = np.where((marks.dx == 0) & (marks.dy == 0), HEADINGS, turn)
    raster.hold(Marks(marks.x, marks.y, radius, turn, marks.colour))
    radius = round(radius * 32) / 32  # it follows the crowd's number, and a table is costly
    _stamp(raster, _stamps_of(int(shape), radius, raster.width))


def _only_value(part: Any) -> float:
    """Infinity if they differ."""
    low = float(np.min(part, initial=255))
    return low if low == np.max(part, initial=0) else math.inf


@kernel
def _stamp(raster: Raster, stamps: Stamps) -> int:
    """A mark's outline holds its heading's number."""
    count, large = len(raster.x), stamps.starts[1] > 8
    for i in range(count):
        if large and i + _AHEAD < count and _is_near(raster, i + _AHEAD):
            _fetch(raster, stamps, i + _AHEAD)
        if _is_near(raster, i):
            _stamp_one(raster, stamps, i)
    return 0


@unchecked
def _is_near(raster: Raster, i: int) -> bool:
    return -64.0 < raster.x[i] < raster.right + 64.0 and -64.0 < raster.y[i] < raster.bottom + 64.0


@unchecked
def _placed(raster: Raster, i: int) -> tuple[int, int, int]:
    """A mark's pixel, and the number of its stamp."""
    x, y = int((raster.x[i] + 64.0) * OFFSETS), int((raster.y[i] + 64.0) * OFFSETS)
    turn = raster.outline[min(i, len(raster.outline) - 1)]
    stamp = (turn * OFFSETS + y % OFFSETS) * OFFSETS + x % OFFSETS
    return x // OFFSETS - 64, y // OFFSETS - 64, stamp


@unchecked
def _fetch(raster: Raster, stamps: Stamps, i: int) -> None:
    """Marks lie anywhere, so most of their time would go on waiting for memory."""
    x, y, stamp = _placed(raster, i)
    for row in range(y + 2 - stamps.reach, y + stamps.reach - 1):
        prefetch(raster.pixels, row * raster.width + x - 3)
        prefetch(raster.pixels, row * raster.width + x + 3)
    for number in range(stamps.starts[stamp], stamps.starts[stamp + 1], 8):
        prefetch(stamps.steps, number, False)
        prefetch(stamps.weights, number, False)


@unchecked
def _stamp_one(raster: Raster, stamps: Stamps, i: int) -> None:
    (x, y, stamp), reach = _placed(raster, i), stamps.reach
    colour = raster.colour[min(i, len(raster.colour) - 1)]
    middle, apart = y * raster.width + x, (colour | colour << 32) & _APART
    pixels, steps, weights = raster.pixels, stamps.steps, stamps.weights
    numbers = range(stamps.starts[stamp], stamps.starts[stamp + 1])
    if _within(raster, x - reach, y - reach) and _within(raster, x + reach, y + reach):
        for number in numbers:
            _cover(pixels, middle + steps[number], apart, weights[number])
    else:
        for number in numbers:
            if _within(raster, x + stamps.across[number], y + stamps.down[number]):
                _cover(pixels, middle + steps[number], apart, weights[number])


@unchecked
def _within(raster: Raster, x: int, y: int) -> bool:
    return raster.left <= x < raster.right and raster.top <= y < raster.bottom


@unchecked
def _cover(pixels: memoryview, at: int, colour: int, weights: int) -> None:
    under = pixels[at] & 0xFFFFFF
    under = (under | under << 32) & _APART
    mixed = (under * (weights & 511) + colour * (weights >> 16 & 511)) >> 8 & _APART
    pixels[at] = ((mixed | mixed >> 32) + (weights >> 32)) & 0xFFFFFF
