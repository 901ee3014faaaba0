"""A 1D world in pixels, as space against time: a band for every tick, the newest lowest."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from sandbox.picture.camera import Axis
from sandbox.picture.layers import ShownLayers
from sandbox.picture.lines import Lines, moves_between, rank_of
from sandbox.picture.palette import PACKED_BACKGROUND, VOID
from sandbox.picture.pixels import marks
from sandbox.picture.pixels.drawing import LEVELS, Drawing, Recent
from sandbox.picture.pixels.raster import Raster
from sandbox.picture.scene import Scene, VisibleAgents
from sandbox.space.geometry import Space

if TYPE_CHECKING:
    from PIL.Image import Image

TALLEST = 24  # pixels to a tick, at the usual size


def band_height(space: Space, width: int) -> int:
    unit = marks.unit_of([width])
    return round(min(max(width / space.size[0], 1), TALLEST * unit) if space.grid else 2 * unit)


class Bands:
    """Each is painted at its tick, so what is kept is no larger than the picture."""

    def __init__(self, space: Space, size: tuple[int, int], high: int) -> None:
        self.space, self.size, self.unit = space, size, marks.unit_of(size)
        self.axis = Axis.across(size[0], space, 0, size[0] / space.size[0], None)
        self.high = min(high, size[1])
        # Room beneath the last, for the agents as they are now.
        self.margin = 0 if space.grid else min(round(TALLEST * self.unit / 2), size[1] // 2)
        self.kept: deque[tuple[int, np.ndarray]]
        self.kept = deque(maxlen=max((size[1] - self.margin) // self.high, 1))
        self._last: deque[tuple[int, VisibleAgents]] = deque(maxlen=2)

    def record(self, scene: Scene, layer: str | None) -> VisibleAgents:
        for history in (self.kept, self._last):
            while history and history[-1][0] >= scene.tick:
                history.pop()
        layers, (width, _) = ShownLayers(scene, layer, LEVELS), self.size
        cells, _ = self.axis.cells(np.arange(width) + 0.5)
        ground = layers.heat((cells,))
        if layers.walls is not None:
            ground = np.where(layers.walls[cells], layers.wall_colour, ground)
        raster, agents = Raster(np.tile(ground, (self.high, 1))), scene.agents(by_id=True)
        if self.space.grid:
            self._paint_cells(raster, agents)
        else:
            self._paint_courses(raster, agents)
        self.kept.append((scene.tick, raster.array))
        self._last.append((scene.tick, agents))
        return agents

    def _paint_cells(self, raster: Raster, agents: VisibleAgents) -> None:
        x, scale = self.axis.pixel(agents.pos[:, 0]), self.axis.scale
        found = marks.marks_of(agents, x, np.full(len(x), self.high / 2), scale, 1e18, 0)
        gap = scale - marks.cell_side(scale, 1, 0) if self.high >= marks.GAP_FROM else 0
        raster.paint(marks.as_cells(found, agents, max(scale - gap, 1), self.high - gap))

    def _paint_courses(self, raster: Raster, agents: VisibleAgents) -> None:
        """Each agent's line goes on beyond the band, so that it meets the next one's."""
        step, width = np.zeros(len(agents.ids)), self.size[0]
        if self._last:
            rows, moves = moves_between(self._last[-1][1], agents, self.space)
            step[rows] = moves[:, 0] * self.axis.scale
        x, down = self.axis.pixel(agents.pos[:, 0]), np.full(len(step), float(self.high))
        start, way = np.stack([x - 2 * step, -down], axis=1), np.stack([step, down], axis=1) * 3
        thick = min(2.5 * self.unit, max(width / max(len(x), 1) / 3, 1))
        raster.stroke(Lines(start, way, agents.colour, rank_of(agents.ids, agents.kind)), thick)


class BandDrawing(Drawing):
    def __init__(self, scene: Scene, recent: Recent, bands: Bands, layer: str | None) -> None:
        super().__init__(scene, bands.size, recent)
        self.agents, self.axis = bands.record(scene, layer), bands.axis
        self.bands = [band for _, band in bands.kept]
        self.now = (len(self.bands) - 0.5 * self.space.grid) * bands.high
        low, high = self.axis.span(self.size[0])
        self.drawn = scene.drawn_lines([low], [high])

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.axis.pixel(pos[:, 0]), np.full(len(pos), self.now)

    def laid_out(self, lines: Lines) -> Lines:
        step = np.pad(lines.step * self.axis.scale, [(0, 0), (0, 1)])
        return lines._replace(start=np.stack(self.locate(lines.start), axis=1), step=step)

    def image(self) -> Image:
        past, (width, height) = np.concatenate(self.bands), self.size
        empty = VOID if self.space.grid else PACKED_BACKGROUND
        raster = Raster(np.full((height, width), empty, np.uint32))
        raster.array[: len(past)] = past
        self._stroke_lines(raster, self.axis.scale)
        if not self.space.grid:
            x, y = self.locate(self.agents.pos)
            room = width**2 / max(len(x), 1)
            raster.paint(marks.marks_of(self.agents, x, y, self.axis.scale, room, self.unit))
        self._flash(raster, self.axis.scale)
        return raster.image()
