"""A 2D world, or one slice of a 3D world, seen from above."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from sandbox.api.opening.life_patterns import with_border
from sandbox.picture.camera import Camera, fitting_scale
from sandbox.picture.cells import styles
from sandbox.picture.cells.cells import BACKGROUND, VOID, WALL, WHITE, mix
from sandbox.picture.cells.projection import Projection
from sandbox.picture.lines import Lines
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
    scale = fitting_scale(pixels, (high - low).tolist(), grid=True, glyphs=False)
    return Framing(scale, ((low + high - 1) / 2).tolist(), pixels, scene.tick)


class Plane(Projection):
    def __init__(self, scene: Scene, camera: Camera, framing: Framing | None) -> None:
        super().__init__(scene, camera)
        size = self.space.size
        self.slice = None if len(size) == 2 else min(max(camera.slice or 0, 0), size[2] - 1)
        self.marked = camera.colours == "none" and bool(self.agents.kind.any())
        self.glyphs = self.marked or bool(self.agents.glyph.any())
        whole = fitting_scale(camera.pixels, size, self.space.grid, self.glyphs)
        self._set_scale(whole, framing.scale if framing else 0)
        centre = camera.centre or (framing.centre if framing else None)
        self.axes = self.x, self.y = self._axis(0, centre), self._axis(1, centre)

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is in another slice is put far outside the picture."""
        x, y = self.x.pixel(pos[:, 0]), self.y.pixel(pos[:, 1])
        if self.slice is not None:
            space = self.space
            z, depth = np.floor(pos[:, 2] + (0.5 - space.to_middle.z)), space.size.z
            x[(z % depth if space.wrapping[2] else np.minimum(z, depth - 1)) != self.slice] = -1e9
        return x, y

    def links(self) -> Lines | None:
        spans = [self.x.span(self.cells.columns), self.y.span(self.cells.rows * 2)]
        if self.slice is not None:
            middle = self.slice + self.space.to_middle.z
            spans.append((middle - 0.5, middle + 0.5))
        if (lines := self.scene.links(*zip(*spans, strict=True))) is None:
            return None
        start = (lines.start[:, :2] - [axis.coordinate(0) for axis in self.axes]) * self.scale
        return lines._replace(start=start, step=lines.step[:, :2] * self.scale)

    def draw(self, trail: VisibleAgents | None, before: str) -> None:
        cells, agents = self.cells, self.agents
        x, y = self.locate(agents.pos)
        on = cells.shows(x, y, self.scale / 2)
        if not on.all():
            agents, x, y = agents.only(on), x[on], y[on]
        width = min(cells.columns, self.x.size * self.scale)
        pixels = width * min(cells.rows * 2, self.y.size * self.scale)
        self.style = self.camera.style
        if self.style == "auto":
            spots = styles.spots_taken(x, y, pixels)
            grid, linked = self.space.grid, self.camera.links and self.scene.has_links
            self.style = styles.style_for(spots, pixels, self.scale, grid, before, linked)
        self._draw_layers()
        if self.style == "density":
            styles.draw_density(cells, agents, x, y)
            return
        if trail is not None:
            cells.dot(*self.locate(trail.pos), trail.colour)
        if self.style == "braille":
            styles.draw_braille(cells, agents, x, y)
            return
        if self.glyphs and self.scale >= (2 if self.space.grid else 1):
            written = (agents.glyph > 0) | (self.marked & (agents.kind > 0))
            styles.draw_glyphs(cells, agents.only(written), x[written], y[written], self.scene)
            agents, x, y = agents.only(~written), x[~written], y[~written]
            self.style = "glyphs" if written.any() else "blocks"
        shape = styles.footprint(max(int(self.scale), 1), not self.space.grid)
        styles.draw_blocks(cells, agents, x, y, shape)

    def _index(self, fine: int) -> tuple[tuple[Any, ...], np.ndarray]:
        """An index into a layer for `fine` samples a pixel each way, and which are in the world."""
        cells = self.cells
        xs, across = self.x.cells((np.arange(cells.columns * fine) + 0.5) / fine)
        ys, down = self.y.cells((np.arange(cells.rows * 2 * fine) + 0.5) / fine)
        at = (xs[None, :], ys[:, None])
        return (at if self.slice is None else (*at, self.slice)), down[:, None] & across

    def _draw_layers(self) -> None:
        cells, layers = self.cells, self.layers
        at, within = self._index(1)
        cells.ground = np.where(within, layers.heat(at), np.uint32(VOID))
        if self.camera.colours == "none":
            self._mark_corners()
        if layers.walls is None:
            return
        if self.scale >= 1:
            cells.walls = layers.walls[at].astype(bool) & within
            return
        at, within = self._index(2)
        walls = layers.walls[at].astype(bool) & within
        if self.scale >= 0.5 or self.camera.colours == "none":
            cells.dots |= walls
            cells.dot_colours[:] = mix(WALL, WHITE, 0.15)
        else:
            cover = walls.reshape(cells.rows * 2, 2, cells.columns, 2).mean(axis=(1, 3))
            cells.ground = mix(cells.ground, WALL, cover)

    def _mark_corners(self) -> None:
        """Without colour, nothing else shows where the world ends."""
        left, top = -self.x.origin * self.scale, -self.y.origin * self.scale
        right, bottom = left + self.x.size * self.scale, top + self.y.size * self.scale
        if not (self.x.seam or self.y.seam):
            for x, chars in ((left - 1, "┌└"), (right + 0.5, "┐┘")):
                self.cells.write(x, max(top - 2, 0), chars[0], BACKGROUND)
                self.cells.write(x, min(bottom + 1, self.cells.rows * 2 - 1), chars[1], BACKGROUND)
