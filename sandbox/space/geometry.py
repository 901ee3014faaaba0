"""The shape of a world: wrapping, cells, offsets and walls."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sandbox.compiler.runtime.lanes import is_in_lanes, lanes_where
from sandbox.compiler.runtime.markers import (
    compiling,
    fixed_list,
    hand_over,
    interpreted,
    unchecked,
)
from sandbox.compiler.runtime.records import Record
from sandbox.space.vec import Vec, is_flat, new

_JUST_UNDER = 1 - 2.0**-53
_AXIAL_STEPS = tuple((axis, by) for axis in range(3) for by in (-1, 1))


class Space(Record):
    """Cells are numbered in reading order: x fastest, then y, then z.

    A cell reaches half a unit either side of its whole number. Along a closed axis of a continuous
    world it begins there instead, so that the cells at the edges are as wide as the rest.
    """

    CONSTANT = ("dims", "grid", "wraps", "wrapping", "single", "floors", "roomy")
    SMALL = ("size", "extent")
    dims: int
    grid: bool
    wraps: bool  # every axis does
    wrapping: tuple[bool, ...]  # whether each does
    single: bool
    roomy: bool  # no axis is so short that a cell has the same one on both sides
    # These two change with `semantics`. Kernels outlast that, so they may read only the second.
    floors: bool  # some cells begin at their whole numbers
    closed_shift: float  # added to a coordinate along a closed axis before it is rounded down
    size: Vec
    extent: tuple[int, int, int]  # the size, padded with ones
    cells: int
    walled: bool
    wall: memoryview  # by cell, if `walled`

    def __init__(
        self, size: Sequence[int], grid: bool, wraps: bool | Sequence[bool], single: bool
    ) -> None:
        super().__init__()
        self.dims, self.grid, self.single = len(size), grid, single
        self.wrapping = (wraps,) * self.dims if isinstance(wraps, bool) else tuple(wraps)
        self.wraps, self.roomy = all(self.wrapping), min(size) > 2
        self.follow_rules(of_format_1=False)
        self.size = Vec(*size)
        self.extent = self.size.x, self.size.y or 1, self.size.z or 1
        self.cells = math.prod(size)
        self.walled, self.wall = False, np.zeros(0, bool).data
        self.zero = Vec(*[0 if grid else 0.0] * self.dims)
        self.dtype = np.int64 if grid else np.float64

    def follow_rules(self, of_format_1: bool) -> None:
        """In format 1 a place's cell was the nearest along every axis."""
        self.floors = not (self.grid or self.wraps or of_format_1)
        self.closed_shift = 0.0 if self.floors else 0.5

    def as_json(self) -> dict[str, Any]:
        """The arguments that make one like it. Digests cover this, so its form is fixed."""
        wraps = list(self.wrapping) if any(self.wrapping) and not self.wraps else self.wraps
        return {"size": list(self.size), "grid": self.grid, "wraps": wraps, "single": self.single}

    def place(self, p: Any) -> Vec:
        """`p` as this world holds places. It may still lie beyond a closed edge."""
        size = self.size
        if not compiling() and type(p) is Vec and len(p) == 2 == self.dims:
            x, y = p
            if type(x) is type(y) is type(self.zero[0]) and 0 < x < size[0] and 0 < y < size[1]:
                return p
        if not isinstance(p, tuple) or len(p) != self.dims:
            if compiling() and self.dims == 1 and isinstance(p, (int, float)):
                return self.place((p,))
            if compiling() and is_flat(p) and len(p) == self.dims:
                return self.place(tuple(p[axis] for axis in range(self.dims)))
            return self.place(self._components(p))
        if self.dims == 2:
            across, down = self.wrapping
            return new(Vec, (self._along(p[0], size[0], across), self._along(p[1], size[1], down)))
        axes = zip(p, size, self.wrapping, strict=False)
        return new(Vec, (self._along(x, n, wraps) for x, n, wraps in axes))

    @interpreted
    def _components(self, p: Any) -> Vec:
        try:
            components = Vec(p)
        except (TypeError, ValueError):
            raise TypeError(f"{p!r} is not a place, such as {self.zero}") from None
        if len(components) != self.dims:
            raise ValueError(f"{p!r} is not a place in {self.dims} dimensions, such as {self.zero}")
        return components

    def _along(self, x: Any, size: int, wraps: bool) -> Any:
        if self.grid:
            if type(x) is not int:
                x = math.floor(_finite(x) + 0.5)
            if compiling() and not wraps and not -(2**61) < x < 2**61:
                hand_over("a coordinate passed 2**61")  # an offset would not fit in a word
            return x if not wraps or 0 <= x < size else x % size
        side = float(size)
        if type(x) is float and 0.0 < x < side:
            return x
        x = _finite(x) + 0.0
        if wraps:
            x = math.fmod(x, side)  # far less machine code than `%`
            x += side if x < 0.0 else 0.0
            return x if x < side else 0.0  # a tiny negative rounds up to the size itself
        return x

    @unchecked
    def inside(self, place: tuple[Any, ...]) -> bool:
        if self.wraps:
            return True
        wrapping, size = self.wrapping, self.size
        return (
            (wrapping[0] or 0 <= place[0] < size[0])
            and (self.dims < 2 or wrapping[1] or 0 <= place[1] < size[1])
            and (self.dims < 3 or wrapping[2] or 0 <= place[2] < size[2])
        )

    def wrap(self, p: Any) -> Vec:
        """The place that `p` stands for; beyond a closed edge, the nearest one inside."""
        place = self.place(p)
        return place if self.wraps else self.clamped(place)

    def clamped(self, place: Vec) -> Vec:
        return new(Vec, (self._clamped(x, n) for x, n in zip(place, self.size, strict=False)))

    def _clamped(self, x: Any, size: int) -> Any:
        if 0 <= x < size:
            return x
        return (0 if x < 0 else size - 1) if self.grid else 0.0 if x < 0 else size * _JUST_UNDER

    @unchecked
    def cell_of(self, place: Vec) -> Vec:
        """The cell of a place that is inside the world."""
        if self.grid:
            return place
        axes = zip(place, self.size, self.wrapping, strict=False)
        return new(Vec, (self._cell_along(x, n, wraps) for x, n, wraps in axes))

    @unchecked
    def _cell_along(self, x: float, size: int, wraps: bool) -> int:
        cell = math.floor(x + (0.5 if wraps else self.closed_shift))
        return cell if cell < size else 0 if wraps else size - 1

    @property
    def to_middle(self) -> Vec:
        """From a cell's whole numbers to its middle. It may be added to an array of cells."""
        if self.grid:
            return self.zero
        return new(Vec, (0.0 if wraps else 0.5 - self.closed_shift for wraps in self.wrapping))

    def as_place(self, cell: Vec) -> Vec:
        """Where to stand in a cell, or head for. From its corner one could stray into the next."""
        return cell + self.to_middle if self.floors else cell

    @unchecked
    def number_of(self, place: Vec) -> int:
        """The number of that cell."""
        cell, (width, height, _) = self.cell_of(place), self.extent
        if self.dims == 2:
            return cell[1] * width + cell[0]
        return (cell.z * height + cell.y) * width + cell.x

    @unchecked
    def cell_numbered(self, number: int) -> Vec:
        width, height, _ = self.extent
        if self.dims == 1:
            return new(Vec, (number,))
        if self.dims == 2:
            return new(Vec, (number % width, number // width))
        return new(Vec, (number % width, number // width % height, number // width // height))

    def refuses(self, place: Vec) -> bool:
        """Whether a place is in a wall or beyond a closed edge."""
        return not self.inside(place) or (self.walled and bool(self.wall[self.number_of(place)]))

    @unchecked
    def offset(self, a: Vec, b: Vec) -> Vec:
        """The shortest way from one place to another."""
        if is_in_lanes() and not lanes_where(self._crosses_an_edge(a, b)):
            return new(Vec, (q - p for p, q in zip(a, b, strict=False)))
        axes = zip(a, b, self.size, self.wrapping, strict=False)
        return new(Vec, (_shortest(q - p, n) if wraps else q - p for p, q, n, wraps in axes))

    @unchecked
    def _crosses_an_edge(self, a: Vec, b: Vec) -> bool:
        axes, crosses = zip(a, b, self.size, self.wrapping, strict=False), False
        for each in tuple(wraps and math.fabs(q - p) > n * 0.5 for p, q, n, wraps in axes):
            crosses |= each
        return crosses

    @unchecked
    def between(self, places: Any, row: int, others: Any, other: int) -> Vec:
        """`offset` from a row of one array to a row of another."""
        if compiling() or self.dims != 2:
            return self.offset(self.read(places, row), self.read(others, other))
        # Written out, since the interpreter spends most of a flock's time here.
        x = others[other + other] - places[row + row]
        y = others[other + other + 1] - places[row + row + 1]
        (width, height, _), (across, down) = self.extent, self.wrapping
        if across:
            x = x - width if x + x > width else x + width if x + x < -width else x
        if down:
            y = y - height if y + y > height else y + height if y + y < -height else y
        return new(Vec, (x, y))

    @unchecked
    def read(self, array: Any, row: int) -> Vec:
        """A place from a flat array that has one for each row."""
        if self.dims == 2:
            return new(Vec, (array[row + row], array[row + row + 1]))
        return new(Vec, (array[row * self.dims + axis] for axis in range(self.dims)))

    @unchecked
    def write(self, array: Any, row: int, place: Vec) -> None:
        if self.dims == 2:
            array[row + row], array[row + row + 1] = place
        else:
            for axis in range(self.dims):
                array[row * self.dims + axis] = place[axis]

    def surrounding(self, p: Any, area: int, exclude: bool) -> list[Vec]:
        centre = self.cell_of(self.wrap(p))
        width, height, depth = self.extent
        found = []
        for z in self.span(centre.z, area, axis=2):
            for y in self.span(centre.y, area, axis=1):
                for x in self.span(centre.x, area, axis=0):
                    xyz = folded(x, width), folded(y, height), folded(z, depth)
                    cell = new(Vec, xyz[: self.dims])
                    if not (exclude and cell == centre):
                        found.append(cell)
        return found

    @unchecked
    def span(self, centre: int, area: int, *, axis: int) -> range:
        """The cells within `area` along an axis, each once. Across a seam they need `folded`."""
        size, wraps = self.extent[axis], axis < self.dims and self.wrapping[axis]
        if wraps and 2 * area < size:
            return range(centre - area, centre + area + 1)
        if wraps:  # a torus this small is covered once
            return range(size)
        return range(max(0, centre - area), min(size, centre + area + 1))

    def adjacent(self, p: Any) -> list[Vec]:
        centre = self.cell_of(self.wrap(p))
        steps = _AXIAL_STEPS[: 2 * self.dims]
        if self.wraps and self.roomy:
            return fixed_list(tuple(self._stepped(centre, axis, by) for axis, by in steps))
        found = []
        for axis in range(self.dims):
            size = self.size[axis]
            for by in (-1, 1):
                if 0 <= centre[axis] + by < size or (self.wrapping[axis] and size > 2):
                    found.append(self._stepped(centre, axis, by))
        return found

    @unchecked
    def _stepped(self, cell: Vec, axis: int, by: int) -> Vec:
        moved = folded(cell[axis] + by, self.size[axis])
        return new(Vec, (moved if i == axis else cell[i] for i in range(self.dims)))

    def numbers_of(self, places: np.ndarray) -> np.ndarray:
        """`number_of` for an array of places, shaped (n, dims)."""
        if not self.grid:
            places = np.floor(places + (0.5 - np.array(self.to_middle))).astype(np.int64)
        modes: Any = tuple("wrap" if wraps else "clip" for wraps in self.wrapping)
        return np.ravel_multi_index(tuple(places.T), self.size, modes, order="F")

    def cells_numbered(self, numbers: np.ndarray) -> np.ndarray:
        return np.stack(np.unravel_index(numbers, self.size, order="F"), axis=1)

    def places(self, given: Any) -> np.ndarray:
        """`place` for an array of them."""
        points, size = np.asarray(given), np.array(self.size)
        if points.dtype.kind not in "iuf" or points.ndim != 2 or points.shape[1] != self.dims:
            raise ValueError(f"each place must be {self.dims} numbers, such as {self.zero}")
        if not np.isfinite(points).all():
            raise ValueError("a place must be finite")
        if self.grid and points.dtype.kind == "f":
            points = np.floor(points + 0.5)
        if any(self.wrapping):
            wrapped = points % size
            wrapped[wrapped >= size] = 0
            points = wrapped if self.wraps else np.where(self.wrapping, wrapped, points)
        return points.astype(self.dtype) + self.dtype(0)


def _finite(x: Any) -> float:
    if not math.isfinite(x):
        raise ValueError(f"a place must be finite, and this one has {x}")
    return float(x)


@unchecked
def _shortest(d: Any, size: int) -> Any:
    return d - size if d + d > size else d + size if d + d < -size else d


@unchecked
def folded(x: int, size: int) -> int:
    return x + size if x < 0 else x - size if x >= size else x


def whole_area(area: Any) -> int:
    if not area >= 0:
        raise ValueError(f"an area must be 0 or more, not {area}")
    return int(min(area, 1 << 41))
