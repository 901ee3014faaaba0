"""A 2D world, or one slice of a 3D world, in pixels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.picture import palette
from sandbox.picture.camera import Axis, Camera, in_sight
from sandbox.picture.layers import ShownLayers
from sandbox.picture.lines import Lines, clipped, in_slice
from sandbox.picture.palette import NEST, PACKED_BACKGROUND, VOID
from sandbox.picture.pixels import marks
from sandbox.picture.pixels.drawing import LEVELS, Drawing, Recent
from sandbox.picture.pixels.raster import Marks, Raster
from sandbox.picture.pixels.stamps import paint_crowd
from sandbox.picture.scene import Scene, VisibleAgents
from sandbox.shapes import NO_SHAPE, RING

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_SAMPLES = 1 << 20  # of a layer, for one picture


class Sampling:
    """The cells that are read along one axis, and which of them each pixel in the world shows."""

    def __init__(self, axis: Axis, pixels: int, most: int) -> None:
        low, high = ((at - axis.coordinate(0)) * axis.scale for at in axis.span(pixels))
        self.first = min(max(round(low), 0), pixels - 1)
        self.end = min(max(round(high), self.first + 1), pixels)
        step = -(-(self.end - self.first) // most) if axis.scale < pixels / most else 1
        under, _ = axis.cells(np.arange(self.first, self.end, step) + step / 2)
        changes = np.diff(under, prepend=-1) != 0
        self.cells = under[changes]
        self.of_pixel = (np.cumsum(changes) - 1).repeat(step)[: self.end - self.first]
        # Where the pixels begin and end among those cells, for blending between them.
        start = (axis.coordinate(self.first) + 0.5 - axis.middle - under[0]) % axis.size
        start = start if start < 1 else 0.0
        self.span = start, min(start + (self.end - self.first) / axis.scale, len(self.cells))


class PlanDrawing(Drawing):
    def __init__(
        self,
        scene: Scene,
        size: tuple[int, int],
        recent: Recent,
        camera: Camera,
        agents: VisibleAgents,
        scale: float,
        centre: Sequence[float] | None,
    ) -> None:
        super().__init__(scene, size, recent)
        space, self.scale, self.agents = scene.space, scale, agents
        self.axes = [
            Axis.across(size[i], space, i, scale, centre[i] if centre else None) for i in (0, 1)
        ]
        self.slice = None if space.dims == 2 else min(max(camera.slice or 0, 0), space.size[2] - 1)
        self.box = low, high = in_sight(self.axes, size, space, self.slice)
        self.links = scene.links(low, high) if camera.links else None
        self.drawn = scene.drawn_lines(low, high)
        self.density = scene.count / space.cells
        self.glyphs = marks.glyphs_in(agents, scene.strings)
        self.nests = np.array(scene.nests(), float).reshape(-1, space.dims) + space.to_middle
        self._sample(ShownLayers(scene, camera.layer, LEVELS))

    def _sample(self, layers: ShownLayers) -> None:
        share = min(math.sqrt(MOST_SAMPLES / math.prod(self.size)), 1)
        self.across, self.down = (
            Sampling(axis, pixels, math.ceil(pixels * share))
            for axis, pixels in zip(self.axes, self.size, strict=True)
        )

        def sampled(layer: np.ndarray) -> np.ndarray:
            rows = (layer if self.slice is None else layer[..., self.slice]).T
            return rows[self.down.cells].take(self.across.cells, axis=1)

        self.layers = layers
        self.samples = [sampled(layers.values[each.name]) for each in layers.legend]
        self.walls = None if layers.walls is None else sampled(layers.walls).astype(bool)

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is in another slice is put far outside the picture."""
        x, y = (axis.pixel(pos[:, i]) for i, axis in enumerate(self.axes))
        if self.slice is not None:
            x[~in_slice(pos, self.space, self.slice)] = -1e18
        return x, y

    def laid_out(self, lines: Lines) -> Lines:
        if self.slice is not None:
            lines = clipped(lines, 2, self.box[0][2], self.box[1][2])
        corner = [axis.coordinate(0) for axis in self.axes]
        start = lines.start[:, :2] - corner
        for i, axis in enumerate(self.axes):
            if axis.seam:
                start[:, i] = (start[:, i] + 1e-6) % axis.size
        return lines._replace(start=start * self.scale, step=lines.step[:, :2] * self.scale)

    def image(self) -> Image:
        raster = Raster(np.full(self.size[::-1], VOID, np.uint32))
        across, down = self.across, self.down
        world = raster.array[down.first : down.end, across.first : across.end]
        self._paint_ground(world)
        raster.clip(across.first, down.first, across.end, down.end)
        self._stroke_lines(raster, self.scale)
        agents, (x, y) = self.agents, self.locate(self.agents.pos)
        if self.slice is not None or any(axis.unseen for axis in self.axes):
            agents, x, y = _chosen(self._in_sight(x, y), agents, x, y)
        written = marks.are_written(agents, self.glyphs, self.scale)
        self._paint_agents(raster, world, *_chosen(~written, agents, x, y))
        radius = max(self.scale * 0.7, 5 * self.unit)
        raster.paint(Marks(*self.locate(self.nests), radius, RING, NEST))
        self._flash(raster, self.scale)
        image = raster.image()
        marks.write_glyphs(image, *_chosen(written, agents, x, y), self.glyphs, self.scale)
        return image

    def _in_sight(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        reach, seen = self.agents.size * self.scale + 8 * self.unit, np.ones(len(x), bool)
        for at, pixels in zip((x, y), self.size, strict=True):
            seen &= (at > -reach) & (at < pixels + reach)
        return seen

    def _paint_ground(self, world: np.ndarray) -> None:
        def enlarged(cells: np.ndarray) -> np.ndarray:
            return cells.take(self.across.of_pixel, axis=1).take(self.down.of_pixel, axis=0)

        if not self.samples:
            world[:] = PACKED_BACKGROUND
        elif self.space.grid or self.scale < 2 or all(s.dtype.kind != "f" for s in self.samples):
            world[:] = enlarged(self.layers.coloured(self.samples))
        else:
            world[:] = self._blended(self.layers.coloured(self.samples), world.shape)
        if self.walls is not None:
            world[enlarged(self.walls)] = self.layers.wall_colour

    def _blended(self, colours: np.ndarray, shape: Any) -> np.ndarray:
        """Amounts in a continuous world pass smoothly from cell to cell."""
        from PIL import Image

        small = Image.frombuffer("RGBX", colours.shape[::-1], colours, "raw", "RGBX", 0, 1)
        (left, right), (top, bottom) = self.across.span, self.down.span
        large = small.resize(shape[::-1], Image.Resampling.BILINEAR, (left, top, right, bottom))
        return np.frombuffer(large.tobytes(), np.uint32).reshape(shape) & 0xFFFFFF

    def _paint_agents(
        self, raster: Raster, world: np.ndarray, agents: VisibleAgents, x: Any, y: Any
    ) -> None:
        side = marks.cell_side(self.scale, self.density, self.unit)
        if self.space.grid and side < 1:
            plain = agents.shape == NO_SHAPE
            self._average(world, *_chosen(plain, agents, x, y), (side / self.scale) ** 2)
            agents, x, y = _chosen(~plain, agents, x, y)
        found = marks.marks_of(agents, x, y, self.scale, world.size, self.unit)
        if self.space.grid:
            found = marks.as_cells(found, agents, side, side)
        if not self.space.grid or agents.shape.any() or self.axes[0].seam or self.axes[1].seam:
            for beyond in self._across_seams(found):
                raster.paint(beyond)
        paint_crowd(raster, found)

    def _across_seams(self, found: Marks) -> list[Marks]:
        """A shape that reaches over a wrapped edge comes in at the other, as a copy."""
        copies: list[Marks] = []
        for i, axis in enumerate(self.axes):
            period, edge = axis.size * axis.scale, -(axis.unseen / 2 or axis.origin) * axis.scale
            for marked in [found, *copies] if axis.wraps else ():
                for way, over in (
                    (1, marked[i] < edge + marked.radius),
                    (-1, marked[i] > edge + period - marked.radius),
                ):
                    copies.append(marked.only(np.flatnonzero(over)))
                    copies[-1][i][:] += way * period
        return copies

    def _average(
        self, world: np.ndarray, agents: VisibleAgents, x: Any, y: Any, weight: float
    ) -> None:
        """Where a pixel holds several cells, it has the mean of their colours."""
        (height, width), firsts = world.shape, (self.across.first, self.down.first)
        columns, rows = (np.floor(at - first) for at, first in zip((x, y), firsts, strict=True))
        on = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        spots, colours = (rows * width + columns)[on].astype(np.intp), agents.colour[on]
        counts = np.bincount(spots, minlength=world.size)
        taken = np.flatnonzero(counts)
        sums = [np.bincount(spots, colours >> by & 255, world.size)[taken] for by in (16, 8, 0)]
        mean = palette.pack((np.stack(sums, axis=1) / counts[taken, None]).round())
        down, across = np.divmod(taken, width)
        cells = np.ones(len(taken))
        for axis, first, at in zip(self.axes, firsts, (across, down), strict=True):
            edges = np.ceil(axis.coordinate(first) + np.arange(max(world.shape) + 1) / axis.scale)
            cells *= np.maximum(np.diff(edges), 1)[at]
        shares = np.minimum(counts[taken] * weight / cells, 1)
        world[down, across] = palette.mix(world[down, across], mean, shares)


def _chosen(mask: np.ndarray, agents: VisibleAgents, x: Any, y: Any) -> tuple[Any, Any, Any]:
    return (agents, x, y) if mask.all() else (agents.only(mask), x[mask], y[mask])
