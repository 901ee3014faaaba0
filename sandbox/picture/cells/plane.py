"""A 2D world, or one slice of a 3D world, seen from above."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from sandbox.api.opening.life_patterns import with_border
from sandbox.picture.camera import ROW_MIDDLE, Camera, fitting_scale, in_sight
from sandbox.picture.cells import styles
from sandbox.picture.cells.cells import INK, brightness, first_sample
from sandbox.picture.cells.choice import Crowd, style_from_above
from sandbox.picture.cells.projection import LinesIn, Manner, Projection
from sandbox.picture.cells.styles import Placed
from sandbox.picture.lines import Lines, in_slice
from sandbox.picture.palette import PACKED_BACKGROUND, VOID, WHITE, mix
from sandbox.picture.scene import Scene, VisibleAgents


class Framing(NamedTuple):
    """What shows until the user zooms or pans, where that is not the whole world."""

    scale: float
    centre: list[float]
    pixels: tuple[int, int]  # of the screen that it was chosen for
    tick: int  # the latest that it has shown


def framing_of(scene: Scene, camera: Camera, before: Framing | None) -> Framing | None:
    """A pattern on the endless plane. The picture holds still until the pattern outgrows it."""
    box = scene.pattern_box()
    if box is None:
        return None
    pixels = max(camera.columns, 1), max(camera.rows, 1) * 2
    if before and before.pixels == pixels and before.tick <= scene.tick:
        reach = np.abs(np.array(box) - 0.5 - before.centre) * before.scale
        if (reach <= np.divide(pixels, 2)).all():
            return before._replace(tick=scene.tick)
    low, high = with_border(box, scene.space.size, 0.15)
    # The plane fills the picture at any scale, so its cells can be all of one size.
    scale = fitting_scale(pixels, (high - low).tolist())
    scale = min(math.floor(scale), 32) if scale >= 1 else min(scale, 0.5)
    return Framing(scale, ((low + high - 1) / 2).tolist(), pixels, scene.tick)


class Plane(Projection):
    def __init__(self, scene: Scene, camera: Camera, framing: Framing | None) -> None:
        super().__init__(scene, camera)
        size = self.space.size
        self.slice = None if len(size) == 2 else min(max(camera.slice or 0, 0), size[2] - 1)
        self._set_scale(fitting_scale(camera.pixels, size), framing.scale if framing else 0)
        self.glyphs = self.scale >= (2 if self.space.grid else 1)
        if self.space.grid and 2 < self.scale < 3:
            # A cell of two pixels might straddle two rows, and its character hide a neighbour.
            self.whole_rows = bool(
                self.marked or self.agents.glyph.any() or self.agents.shape.any()
            )
        centre = camera.centre or (framing.centre if framing else None)
        self.axes = self.x, self.y = self._axis(0, centre), self._axis(1, centre)
        across, down = (
            tuple(np.clip(np.subtract(axis.span(n), axis.coordinate(0)) * self.scale, 0, n))
            for axis, n in zip(self.axes, self.cells.blocks.shape[::-1], strict=True)
        )
        # Where each cell has an agent, those that show make a pattern and must keep their places.
        self.filled = self.space.grid and any(kind.count >= math.prod(size) for kind in self.kinds)
        self.cells.bounds = across, down

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is in another slice is put far outside the picture."""
        x, y = self.x.pixel(pos[:, 0]), self.y.pixel(pos[:, 1])
        if self.slice is not None:
            x[~in_slice(pos, self.space, self.slice)] = -1e18
        return x, y

    def lines(self, lines_in: LinesIn) -> Lines | None:
        box = in_sight(self.axes, self.cells.blocks.shape[::-1], self.space, self.slice)
        if (lines := lines_in(*box)) is None:
            return None
        start = (lines.start[:, :2] - [axis.coordinate(0) for axis in self.axes]) * self.scale
        return lines._replace(start=start, step=lines.step[:, :2] * self.scale)

    def draw(self, trail: VisibleAgents | None, before: Manner) -> None:
        cells, placed = self.cells, Placed(self.agents, *self.locate(self.agents.pos))
        plain, large, written = self._divide(placed, cells.area / 2, before)
        self.style = style_from_above(self._crowd(plain), self.camera.style, before.style)
        dotted_walls = self._draw_layers()
        if trail is not None and self.style != "density":
            cells.dot(*self.locate(trail.pos), trail.colour)
        lettered = np.zeros(len(plain.x), bool)
        if self.glyphs and self.style == "blocks":
            lettered = (plain.agents.glyph > 0) | (self.marked & (plain.agents.kind > 0))
        self._draw_plain(plain.only(~lettered))
        self._draw_large(large)
        self._write(plain.only(lettered))
        self._write(written)
        if dotted_walls is not None:  # a block takes the place of its character's dots
            hidden = (cells.blocks[::2] | cells.blocks[1::2]) != 0
            cells.walls = (dotted_walls >= 0.5) & hidden.repeat(2, axis=0)

    def _crowd(self, plain: Placed) -> Crowd:
        coloured = self.camera.colours != "none" and not plain.one_colour
        layered = bool(self.layers.legend) and self.layers.walls is None and self.scale >= 0.5
        return Crowd(plain, self.cells, self.scale, self.space.grid, self.filled, coloured, layered)

    def _draw_plain(self, placed: Placed) -> None:
        cells, scale, grid = self.cells, self.scale, self.space.grid
        fine = 2 if self.style == "braille" else 1
        if self.style == "density":
            styles.draw_density(cells, placed, self._capacity() if grid and scale < 1 else None)
        elif self.style == "sampled":
            top = placed.in_sight(cells).on_top(cells, math.ceil(1.001 / scale))
            styles.draw_sampled(cells, top, self._capacity())
        elif grid and scale * fine >= 1:
            agents, x, y = placed.on_top(cells, 1.001 / min(scale, 1), scale / 2 + 1)
            down, across, whose = self.squares(x, y, fine, self._even_side(agents))
            if fine == 2:
                styles.draw_dots(cells, down, across, agents.colour[whose])
            else:
                cells.blocks[down, across] = agents.colour[whose] | INK
            cells.ids[down // (2 * fine), across // fine] = agents.ids[whose]
        elif fine == 2:
            styles.draw_braille(cells, placed)
        else:
            styles.draw_discs(cells, placed, max(round(scale), 1) if self.style == "blocks" else 1)

    def _even_side(self, agents: VisibleAgents) -> int:
        """One size for agents that stand apart, or they would swell in the wider cells."""
        side = round(self.scale)
        if self.style != "blocks" or self.filled or self.whole_rows or self.scale == side:
            return 0
        if side > self.scale and (self.layers.walls is not None or side > 2):
            return 0
        numbers = agents.pos[:, :2] @ [1, self.x.size + 1.0]
        beside = np.isin(np.concatenate([numbers + 1, numbers + self.x.size + 1]), numbers)
        return side if np.count_nonzero(beside) <= len(numbers) / 3 else 0

    def _capacity(self) -> np.ndarray:
        """How many of a grid's cells have their middle in each pixel."""
        across, down = (
            np.diff(first_sample(np.arange(n + 1).clip(*bounds) / self.scale + axis.origin))
            for axis, bounds, n in zip(
                self.axes, self.cells.bounds, self.cells.blocks.shape[::-1], strict=True
            )
        )
        return down[:, None] * across

    def _index(self, *offsets: float) -> tuple[tuple[Any, ...], np.ndarray]:
        """An index into a layer at these offsets within each pixel, and which are in the world."""
        rows, columns = (
            np.add.outer(np.arange(n), offsets).ravel() for n in self.cells.ground.shape
        )
        xs, across = self.x.cells(columns)
        ys, down = self.y.cells(rows // 2 * 2 + ROW_MIDDLE if self.whole_rows else rows)
        at = (xs[None, :], ys[:, None])
        return (at if self.slice is None else (*at, self.slice)), down[:, None] & across

    def _draw_layers(self) -> np.ndarray | None:
        """If walls are drawn as dots, this gives the share of each pixel that they cover."""
        cells, layers = self.cells, self.layers
        at, within = self._index(0.5)
        if self.scale < 1 and layers.legend:  # a path one cell wide would fall between pixels
            first = max(self.scale / 2, 0.25)  # of the cells whose middles are in the pixel
            heat = layers.heat(self._index(first, 1 - first)[0])
            heat = mix(heat[::2], heat[1::2], 0.5)
            heat = mix(heat[:, ::2], heat[:, 1::2], 0.5)
        else:
            heat = layers.heat(at)
        cells.ground = np.where(within, heat, np.uint32(VOID))
        if self.camera.colours == "none":
            self._mark_corners()
        if layers.walls is None:
            return None
        if self.scale >= 1:
            cells.walls = layers.walls[at].astype(bool) & within
            return None
        at, within = self._index(0.25, 0.75)
        walls = layers.walls[at].astype(bool) & within
        cover = walls.reshape(cells.rows * 2, 2, cells.columns, 2).mean(axis=(1, 3))
        if self.scale < 0.5 and self.camera.colours != "none":
            cells.ground = mix(cells.ground, cells.wall_colour, cover)
            return None
        cells.dots |= walls
        cells.dot_colours[:] = mix(cells.wall_colour, WHITE, 0.15)
        under = mix(cells.ground[::2], cells.ground[1::2], 0.5)
        bright = brightness(under) > 90
        cells.dot_colours[bright] = mix(under[bright], WHITE, 0.7)
        return cover

    def _mark_corners(self) -> None:
        """Without colour, nothing else shows where the world ends."""
        left, top = -self.x.origin * self.scale, -self.y.origin * self.scale
        right, bottom = left + self.x.size * self.scale, top + self.y.size * self.scale
        if not (self.x.seam or self.y.seam):
            for x, chars in ((left - 1, "┌└"), (right + 0.5, "┐┘")):
                self.cells.write(x, max(top - 2, 0), chars[0], PACKED_BACKGROUND)
                self.cells.write(
                    x, min(bottom + 1, self.cells.rows * 2 - 1), chars[1], PACKED_BACKGROUND
                )
