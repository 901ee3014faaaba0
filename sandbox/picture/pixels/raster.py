"""An array of pixels, and the kernels that paint smooth shapes and lines on it.

A pixel takes a colour by how far its middle lies inside an outline. Colours are packed.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Floats, Record
from sandbox.picture.lines import Lines, clipped, thinned
from sandbox.picture.palette import PACKED_BACKGROUND
from sandbox.shapes import ARROW, CIRCLE, DOT, RING, SQUARE, TRIANGLE

if TYPE_CHECKING:
    from PIL.Image import Image

CELL, GLOW = ARROW + 1, ARROW + 2  # beside agents' shapes: a box of whole pixels, and a soft light
MOST_COVERINGS = 40  # of the picture by marks; any beneath those are hidden, and so drawn small
LINE_COVERINGS = 0.5  # of the picture by lines, beyond which some are left out
_RIMMED = 3.5  # the radius from which a dark rim sets a shape off from what lies under it


class Marks(NamedTuple):
    """In pixels, later ones on top. Each part is an array, or one value for all."""

    x: Any
    y: Any
    radius: Any
    outline: Any  # a shape
    colour: Any
    dx: Any = 0.0  # a heading of any length; for a CELL, `radius` is across and `dy` is down
    dy: Any = 0.0
    opacity: Any = 1.0

    def only(self, rows: np.ndarray) -> Marks:
        return Marks(*(part[rows] if np.ndim(part) else part for part in self))


class Raster(Record):
    pixels: memoryview
    width: int
    left: int  # nothing is painted outside these four
    top: int
    right: int
    bottom: int
    x: Floats  # these are the parts of what is being painted; one of length 1 serves for all
    y: Floats
    radius: Floats
    outline: memoryview
    colour: memoryview
    dx: Floats
    dy: Floats
    opacity: Floats

    def __init__(self, array: np.ndarray) -> None:
        super().__init__()
        self.array = np.ascontiguousarray(array, np.uint32)
        self.pixels, self.width = self.array.view(np.int32).reshape(-1).data, array.shape[1]
        self.clip(0, 0, *array.shape[::-1])

    def clip(self, left: float, top: float, right: float, bottom: float) -> None:
        height, width = self.array.shape
        self.left, self.right = (min(max(round(x), 0), width) for x in (left, right))
        self.top, self.bottom = (min(max(round(y), 0), height) for y in (top, bottom))

    def hold(self, marks: Marks) -> None:
        types: dict[str, Any] = {"outline": np.uint8, "colour": np.int32}
        for name, part in marks._asdict().items():
            setattr(
                self, name, np.require(np.atleast_1d(part), types.get(name, float), ["C", "W"]).data
            )

    def paint(self, marks: Marks) -> None:
        if not len(marks.x):
            return
        most, radius = MOST_COVERINGS * self.array.size, marks.radius
        if 4 * len(marks.x) * float(np.max(radius)) ** 2 > most:
            areas = np.broadcast_to(np.minimum(4 * radius**2, self.array.size), len(marks.x))
            hidden = np.cumsum(areas[::-1])[::-1] > most
            marks = marks._replace(radius=np.where(hidden, np.minimum(radius, 1.5), radius))
        self.hold(marks)
        _paint_marks(self)

    def stroke(self, lines: Lines | None, width: float, opacity: Any = 1.0) -> None:
        """Lines in pixels. `opacity` is one for all, or a function of their ranks."""
        if lines is None:
            return
        for axis, ends in enumerate(((self.left, self.right), (self.top, self.bottom))):
            low, high, start = ends[0] - width, ends[1] + width, lines.start[:, axis]
            reach = abs(lines.step[:, axis]).max(initial=0)
            if reach > 64 or not low <= start.min(initial=low) <= start.max(initial=low) <= high:
                lines = clipped(lines, axis, low, high)
        lines = lines.only(thinned(lines, LINE_COVERINGS * self.array.size / width + 4096))
        if len(lines.rank):
            (x, y), (dx, dy) = lines.start.T, lines.step.T
            shares = opacity(lines.rank) if callable(opacity) else opacity
            self.hold(Marks(x, y, width / 2, 0, lines.colour, dx, dy, shares))
            _paint_lines(self)

    def image(self) -> Image:
        from PIL import Image

        return Image.frombuffer("RGB", self.array.shape[::-1], self.array, "raw", "BGRX", 0, 1)


@unchecked
def _part(values: Any, i: int) -> Any:
    return values[min(i, len(values) - 1)]


@unchecked
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@unchecked
def _blended(under: int, colour: int, share: float) -> int:
    part = int(share * 256.0 + 0.5)
    red_blue = ((under & 0xFF00FF) * (256 - part) + (colour & 0xFF00FF) * part) >> 8 & 0xFF00FF
    return red_blue | ((under & 0xFF00) * (256 - part) + (colour & 0xFF00) * part) >> 8 & 0xFF00


@unchecked
def _blend(raster: Raster, at: int, colour: int, share: float) -> None:
    raster.pixels[at] = _blended(raster.pixels[at], colour, share)


@unchecked
def _between(low: float, high: float, first: int, end: int) -> range:
    """The pixels whose middles lie between these, of those from `first` up to `end`."""
    start, stop = max(first * 1.0, min(low + 0.5, end * 1.0)), min(end * 1.0, high + 0.5)
    return range(int(start), int(max(stop, 0.0)))


@unchecked
def _outside(shape: int, ahead: float, aside: float, radius: float, headed: bool) -> float:
    """How far a point lies outside a shape, which is symmetrical about its heading."""
    if shape == ARROW:
        notch = (-0.45 * radius - ahead) * 0.8 - aside * 0.6
        return max((ahead - radius) * 0.335 + aside * 0.942, notch, -radius - ahead)
    if shape == TRIANGLE:
        return max((ahead - radius) * 0.385 + aside * 0.923, -0.8 * radius - ahead)
    if shape == SQUARE:
        return max(abs(ahead), aside) - radius
    outside = math.sqrt(ahead * ahead + aside * aside) - radius
    if shape == RING:
        band = max(radius * 0.28, 1.0)
        spoke = max(aside - band / 2, -ahead, outside) if headed else radius
        return min(max(outside, -band - outside), spoke)
    if shape == CIRCLE and headed and radius > _RIMMED:
        return max(outside, min(radius * 0.08 + 0.2 - aside, ahead))
    return outside


@unchecked
def _reach(shape: int, radius: float, along: float, across: float) -> float:
    """How far a shape goes in a direction, given as parts along its heading and across it."""
    if shape in (ARROW, TRIANGLE):
        return radius * max(along, 0.76 * abs(across) - along * (1.0 if shape == ARROW else 0.8))
    return radius * (abs(along) + abs(across)) if shape == SQUARE else radius


@unchecked
def _paint_shape(raster: Raster, i: int, shape: int, colour: int, opacity: float) -> None:
    x, y, radius = raster.x[i], raster.y[i], _part(raster.radius, i)
    dx, dy = _part(raster.dx, i), _part(raster.dy, i)
    length = math.sqrt(dx * dx + dy * dy)
    headed = length > 0.0
    dx, dy = (dx / length, dy / length) if headed else (0.0, -1.0)
    rim = min(radius * 0.15, 1.5) if radius > _RIMMED else 0.0
    edge, pixels, width = 0.5 + rim, raster.pixels, raster.width
    left, right = x - _reach(shape, radius, -dx, dy), x + _reach(shape, radius, dx, dy)
    top, bottom = y - _reach(shape, radius, -dy, dx), y + _reach(shape, radius, dy, dx)
    columns = _between(left - edge, right + edge, raster.left, raster.right)
    for row in _between(top - edge, bottom + edge, raster.top, raster.bottom):
        down = row + 0.5 - y
        for column in columns:
            across, at = column + 0.5 - x, row * width + column
            ahead, aside = across * dx + down * dy, abs(across * dy - down * dx)
            inside = 0.5 - _outside(shape, ahead, aside, radius, headed)
            # Blending by nothing costs less than a branch that cannot be foretold.
            under = pixels[at]
            if rim > 0.0:
                under = _blended(under, PACKED_BACKGROUND, _share(inside + rim) * 0.6 * opacity)
            pixels[at] = _blended(under, colour, _share(inside) * opacity)


@unchecked
def _paint_speck(raster: Raster, i: int, colour: int, opacity: float) -> None:
    """Too small to have a shape, it shares its area among the four pixels around it."""
    x, y, radius = raster.x[i] - 0.5, raster.y[i] - 0.5, _part(raster.radius, i)
    if raster.left - 1 < x < raster.right and raster.top - 1 < y < raster.bottom:
        left, top = int(x + 1.0) - 1, int(y + 1.0) - 1
        area = math.pi * radius * radius * opacity
        for down in range(2):
            for across in range(2):
                row, column = top + down, left + across
                if raster.left <= column < raster.right and raster.top <= row < raster.bottom:
                    share = (1.0 - abs(column - x)) * (1.0 - abs(row - y)) * area
                    _blend(raster, row * raster.width + column, colour, min(share, 1.0))


@unchecked
def _paint_box(raster: Raster, i: int, shape: int, colour: int, opacity: float) -> None:
    x, y, wide = raster.x[i], raster.y[i], _part(raster.radius, i)
    high = _part(raster.dy, i) if shape == CELL else wide
    for row in _between(y - high, y + high, raster.top, raster.bottom):
        for column in _between(x - wide, x + wide, raster.left, raster.right):
            share = opacity
            if shape == GLOW:
                across, down = (column + 0.5 - x) / wide, (row + 0.5 - y) / wide
                left = max(1.0 - across * across - down * down, 0.0)
                share *= left * left * left
            _blend(raster, row * raster.width + column, colour, share)


@kernel
def _paint_marks(raster: Raster) -> int:
    for i in range(len(raster.x)):
        shape, colour = _part(raster.outline, i), _part(raster.colour, i)
        opacity = _part(raster.opacity, i)
        if shape >= CELL:
            _paint_box(raster, i, shape, colour, opacity)
        elif _part(raster.radius, i) < 0.85:
            _paint_speck(raster, i, colour, opacity)
        elif shape == DOT:  # the two that crowds have get loops of their own
            _paint_shape(raster, i, DOT, colour, opacity)
        elif shape == ARROW:
            _paint_shape(raster, i, ARROW, colour, opacity)
        else:
            _paint_shape(raster, i, shape, colour, opacity)
    return 0


@kernel
def _paint_lines(raster: Raster) -> int:
    """Row by row, over the columns that are near the line. Ends are square, so that a trail's
    parts meet and do not overlap."""
    for i in range(len(raster.x)):
        x, y, dx, dy = raster.x[i], raster.y[i], raster.dx[i], raster.dy[i]
        colour, opacity = _part(raster.colour, i), _part(raster.opacity, i)
        reach, length = raster.radius[0] + 0.5, math.sqrt(dx * dx + dy * dy) + 1e-9
        ux, uy, top = dx / length, dy / length, y + min(dy, 0.0)
        for row in _between(top - reach, top + abs(dy) + reach, raster.top, raster.bottom):
            down, a, b = row + 0.5 - y, 0.0, dx
            if abs(dy) > 1e-9:
                a, b = dx * _share((down - reach) / dy), dx * _share((down + reach) / dy)
            left = x + min(a, b) - reach
            for column in _between(left, x + max(a, b) + reach, raster.left, raster.right):
                across = column + 0.5 - x
                along, aside = across * ux + down * uy, abs(across * uy - down * ux)
                cover = _share(min(along + 0.5, length) - max(along - 0.5, 0.0))
                share = cover * _share(reach - aside) * opacity
                _blend(raster, row * raster.width + column, colour, share)
    return 0
