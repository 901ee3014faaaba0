"""What the view asks to see, and the mapping between the world and the screen that results.

A pixel is half a character: one column wide, half a row high, and so about square.
`sandbox send` imports this, so numpy stays out until it is needed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

if TYPE_CHECKING:
    import numpy as np

    from sandbox.space.geometry import Space

STYLES = ("auto", "blocks", "braille", "density")
# How far down a character, in pixels, lies the point that says which cell it is of.
ROW_MIDDLE = 1 - 1e-4
TIE = 1e-6  # in pixels: a sample on the border of two cells is of the second, whatever the rounding
_SCALES = (*(2.0**-power for power in range(40, 0, -1)), 1, 2, 4, 6, 8, 12, 16, 24, 32)


class Camera(Struct):
    columns: int = 80
    rows: int = 24
    colours: str = "true"  # or "256", or "none"
    style: str = "auto"
    scale: float | None = None  # pixels to a cell; None fits the world, or the pattern in it
    centre: list[float] | None = None
    layer: str | None = None  # None shows them all, and "" none
    trails: bool = False
    links: bool = True
    flashes: bool = True
    differences: bool = False  # on a split stage, the agents that differ are picked out
    selected: int | None = None
    traced: bool = False  # frames say what the selected agent does in the coming tick
    follow: bool = False
    cursor: list[int] | None = None
    reach: int = 0  # the brush's radius around the cursor
    yaw: float = 0.6
    pitch: float = 0.4
    slice: int | None = None  # the z of a 3D world's slice; None projects the whole
    inside: list[list[int]] = []  # the places that lead down to a nested world
    phase: str | None = None  # the last phase done, in a tick taken a phase at a time
    plot_points: int = 0

    @property
    def pixels(self) -> tuple[int, int]:
        return self.columns, self.rows * 2


def is_tall(camera: Camera) -> bool:
    """If so, the sides of a split stage lie one above the other."""
    return camera.pixels[1] > camera.pixels[0]


def halved(camera: Camera) -> Camera:
    """For one side of a split stage, which has a heading above it and may have a rule beside it."""
    if is_tall(camera):
        return replace(camera, rows=max(camera.rows // 2 - 1, 1))
    return replace(camera, columns=max((camera.columns - 1) // 2, 1), rows=max(camera.rows - 1, 1))


class Axis(Struct):
    """One of the world's axes, laid along the screen."""

    size: int
    scale: float
    origin: float  # cells from the world's near edge to pixel 0; negative where there is a margin
    shift: float  # from a coordinate to its distance from that edge: half a cell on a grid
    middle: float  # from a cell's number to the coordinate of its middle
    wraps: bool
    seam: bool  # whether the picture goes on across the seam
    unseen: float = 0  # the cells that are out of sight

    @classmethod
    def across(
        cls,
        pixels: int,
        space: Space,
        index: int,
        scale: float,
        centre: float | None,
        step: int = 1,
    ) -> Axis:
        """The world's edge falls on a multiple of `step` pixels."""
        size, wraps = space.size[index], space.wrapping[index]
        shift, seen = (0.5 if space.grid else 0.0), pixels / scale
        if math.isclose(seen, size):
            seen = size
        if seen >= size or centre is None:
            origin = (size - seen) / 2
        elif wraps:
            origin = centre + shift - seen / 2
        else:
            origin = min(max(centre + shift - seen / 2, 0), size - seen)
        origin = round(origin * scale / step) * step / scale
        if seen >= size:
            origin = min(max(origin, size - seen), 0)
        seam, unseen = wraps and seen < size, max(size - seen, 0)
        return cls(size, scale, origin, shift, space.to_middle[index], wraps, seam, unseen)

    def pixel(self, coordinate: np.ndarray) -> np.ndarray:
        import numpy as np

        # In place, since for a crowd a new array costs more than the arithmetic.
        along = coordinate + (self.shift - self.origin)
        if self.seam:  # what is out of sight goes to the nearer side, where part of it may show
            turns = np.asarray(along + self.unseen / 2)
            turns /= self.size
            np.floor(turns, out=turns)
            turns *= self.size
            along -= turns
        along *= self.scale
        return along

    def coordinate(self, pixel: float) -> float:
        """The inverse of `pixel`, not wrapped."""
        return pixel / self.scale + self.origin - self.shift

    def span(self, pixels: int) -> tuple[float, float]:
        """The coordinates between which the world is in sight."""
        low, high = self.origin, self.origin + pixels / self.scale
        if not self.seam:
            low, high = max(low, 0), min(high, self.size)
        return low - self.shift, high - self.shift

    def cells(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cell under each pixel, and whether that pixel is in the world at all."""
        along = (pixels + TIE) / self.scale + self.origin
        within = self.seam | ((along >= 0) & (along < self.size))
        cells = ((along - self.shift + (0.5 - self.middle)) // 1).astype("int64")
        return (cells % self.size if self.wraps else cells.clip(0, self.size - 1)), within


def in_sight(
    axes: Sequence[Axis], pixels: Sequence[int], space: Space, slice_: int | None
) -> tuple[tuple[float, ...], ...]:
    """The low and high corners of the box that a plane or a slice shows."""
    spans = [axis.span(length) for axis, length in zip(axes, pixels, strict=True)]
    if slice_ is not None:
        middle = slice_ + space.to_middle.z
        spans.append((middle - 0.5, middle + 0.5))
    return tuple(zip(*spans, strict=True))


def fitting_scale(pixels: Sequence[int], size: Sequence[int]) -> float:
    """The largest scale that shows the whole world."""
    return min(max(room, 1) / cells for room, cells in zip(pixels, size, strict=False))


def zoomed(scale: float, fit: float, closer: bool) -> float | None:
    """The next scale in or out; None once the whole world shows."""
    if closer:
        return next((step for step in _SCALES if step > scale * 1.1), scale)
    step = next((step for step in reversed(_SCALES) if step < scale / 1.1), 0)
    return step if step > fit * 1.1 else None


def under_brush(
    centre: Sequence[int], reach: int, size: Sequence[int], wrapping: Sequence[bool]
) -> list[tuple[int, ...]]:
    """The cells within `reach` of a cell, in its own slice."""
    flat = min(len(size), 2)
    cells = []
    for offset in itertools.product(range(-reach, reach + 1), repeat=flat):
        if sum(step * step for step in offset) <= reach * (reach + 0.9):
            cell = [a + b for a, b in itertools.zip_longest(centre, offset, fillvalue=0)]
            if all(
                wraps or 0 <= at < end for at, end, wraps in zip(cell, size, wrapping, strict=True)
            ):
                cells.append(tuple(at % end for at, end in zip(cell, size, strict=True)))
    return cells
