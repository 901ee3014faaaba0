"""A 2D world, or one slice of a 3D world, seen from above."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.picture.camera import Axis, Camera, fitting_scale
from sandbox.picture.cells import agents as crowds
from sandbox.picture.cells.agents import Crowd
from sandbox.picture.cells.cells import BACKGROUND, VOID, WALL, WHITE, Cells, mix
from sandbox.picture.cells.framing import Sight
from sandbox.picture.cells.layers import Ground

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine


class Plane:
    def __init__(self, engine: Engine, camera: Camera, crowd: Crowd, sight: Sight | None) -> None:
        self.engine, self.camera, self.space = engine, camera, engine.space
        size, grid = self.space.size, self.space.grid
        self.z = None if len(size) == 2 else min(max(camera.slice or 0, 0), size[2] - 1)
        self.marked = camera.colours == "none" and bool(crowd.kind.any())
        self.glyphs = self.marked or bool(crowd.glyph.any())
        pixels = camera.columns, camera.rows * 2
        self.whole = fitting_scale(pixels, size, grid, self.glyphs)
        self.fit = max(sight.scale, self.whole) if sight else self.whole
        self.scale = max(camera.scale or self.fit, self.whole)
        centre = camera.centre or (sight.centre if sight else (None, None))
        self.x, self.y = (
            Axis.across(pixels[i], size[i], self.scale, centre[i], grid, self.space.wraps)
            for i in range(2)
        )
        self.style = "blocks"

    def lens(self) -> dict[str, Any]:
        return {"axes": [asdict(self.x), asdict(self.y)], "slice": self.z, "whole": self.whole}

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel positions; far off the sheet for what is in another slice."""
        x, y = self.x.pixel(pos[:, 0]), self.y.pixel(pos[:, 1])
        if self.z is not None:
            z, depth = np.floor(pos[:, 2] + 0.5), self.space.size[2]
            x[(z % depth if self.space.wraps else np.minimum(z, depth - 1)) != self.z] = -1e9
        return x, y

    def draw(
        self, sheet: Cells, ground: Ground, crowd: Crowd, trail: Crowd | None, before: str
    ) -> None:
        x, y = self.locate(crowd.pos)
        on = sheet.shows(x, y, self.scale / 2)
        if not on.all():
            crowd, x, y = crowd.only(on), x[on], y[on]
        width = min(sheet.columns, self.x.size * self.scale)
        height = min(sheet.rows * 2, self.y.size * self.scale)
        self.style = self.camera.style
        if self.style == "auto":
            self.style = crowds.style_for(
                crowds.spots_taken(x, y, width * height),
                width * height,
                self.scale,
                self.space.grid,
                before,
            )
        self._lay(sheet, ground)
        if self.style == "density":
            crowds.draw_density(sheet, crowd, x, y)
            return
        if trail is not None:
            sheet.dot(*self.locate(trail.pos), trail.colour)
        if self.style == "braille":
            crowds.draw_braille(sheet, crowd, x, y)
            return
        if self.glyphs and self.scale >= (2 if self.space.grid else 1):
            written = (crowd.glyph > 0) | (self.marked & (crowd.kind > 0))
            crowds.draw_glyphs(
                sheet, crowd.only(written), x[written], y[written], self.engine.strings
            )
            crowd, x, y = crowd.only(~written), x[~written], y[~written]
            self.style = "glyphs" if written.any() else "blocks"
        shape = crowds.footprint(max(int(self.scale), 1), not self.space.grid)
        crowds.draw_blocks(sheet, crowd, x, y, shape)

    def _cells(self, sheet: Cells, fine: int) -> tuple[tuple[Any, ...], np.ndarray]:
        """An index into a layer for `fine` samples a pixel each way, and which are in the world."""
        wraps = self.space.wraps
        xs, across = self.x.cells((np.arange(sheet.columns * fine) + 0.5) / fine, wraps)
        ys, down = self.y.cells((np.arange(sheet.rows * 2 * fine) + 0.5) / fine, wraps)
        cells = (xs[None, :], ys[:, None])
        return (cells if self.z is None else (*cells, self.z)), down[:, None] & across

    def _lay(self, sheet: Cells, ground: Ground) -> None:
        cells, within = self._cells(sheet, 1)
        sheet.ground = np.where(within, ground.heat(cells), np.uint32(VOID))
        if self.camera.colours == "none":
            self._mark_corners(sheet)
        if ground.walls is None:
            return
        if self.scale >= 1:
            sheet.walls = ground.walls[cells].astype(bool) & within
            return
        cells, within = self._cells(sheet, 2)
        walls = ground.walls[cells].astype(bool) & within
        if self.scale >= 0.5 or self.camera.colours == "none":
            sheet.dots |= walls
            sheet.dot_colours[:] = mix(WALL, WHITE, 0.15)
        else:
            cover = walls.reshape(sheet.rows * 2, 2, sheet.columns, 2).mean(axis=(1, 3))
            sheet.ground = mix(sheet.ground, WALL, cover)

    def _mark_corners(self, sheet: Cells) -> None:
        """Without colour, nothing else shows where the world ends."""
        left, top = -self.x.origin * self.scale, -self.y.origin * self.scale
        right, bottom = left + self.x.size * self.scale, top + self.y.size * self.scale
        if not (self.x.seam or self.y.seam):
            for x, chars in ((left - 1, "┌└"), (right + 0.5, "┐┘")):
                sheet.write(x, max(top - 2, 0), chars[0], BACKGROUND)
                sheet.write(x, min(bottom + 1, sheet.rows * 2 - 1), chars[1], BACKGROUND)
