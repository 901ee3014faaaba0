"""A 1D world as space against time: a row for every tick, the newest lowest."""

from __future__ import annotations

import numpy as np

from sandbox.picture.camera import TIE, Camera, fitting_scale
from sandbox.picture.cells.cells import INK
from sandbox.picture.cells.projection import LinesIn, Manner, Projection
from sandbox.picture.cells.shares import stacking, topmost
from sandbox.picture.cells.styles import Placed, draw_dots
from sandbox.picture.layers import ShownLayers
from sandbox.picture.lines import Lines
from sandbox.picture.palette import PACKED_BACKGROUND, VOID, WHITE
from sandbox.picture.scene import Scene, VisibleAgents

_TICKS_KEPT = 600
_MOST_BINS = 8192
_BINS_WHEN_SMOOTH = 1024
_LOTTERY = 0xFE000000  # the bits above a colour and INK, by which one of several bins is chosen


class TickRows:
    """Recent ticks, each as a row of agents' colours and a row of the ground's, in equal bins.

    In the ground, INK marks a wall.
    """

    def __init__(self, scene: Scene) -> None:
        self.size, self.grid = scene.space.size[0], scene.space.grid
        per_cell = 1 if self.grid else -(-_BINS_WHEN_SMOOTH // self.size)
        self.bins = min(self.size * per_cell, _MOST_BINS)
        self.ticks = np.full(_TICKS_KEPT, -1)
        self.agents = np.zeros((_TICKS_KEPT, self.bins), np.uint32)
        self.ground = np.full((_TICKS_KEPT, self.bins), PACKED_BACKGROUND, np.uint32)
        centres = (np.arange(self.bins)[:, None] + 0.5) * (self.size / self.bins)
        self._space, self._places = scene.space, centres.astype(scene.space.dtype)

    def record(self, tick: int, agents: VisibleAgents, layers: ShownLayers) -> None:
        row = tick % _TICKS_KEPT
        bins = (agents.pos[:, 0] + (0.5 if self.grid else 0)) * (self.bins / self.size)
        self.ticks[row] = tick
        self.agents[row] = 0
        bins, heights = np.minimum(bins.astype(np.intp), self.bins - 1), stacking(agents)
        top = topmost(bins, heights)
        self.agents[row, bins[top]] = heights[top] & _LOTTERY | agents.colour[top] | INK
        cells = self._space.numbers_of(self._places)
        self.ground[row] = layers.heat((cells,)) if layers.legend else PACKED_BACKGROUND
        if layers.walls is not None:
            self.ground[row, layers.walls[cells].astype(bool)] = layers.wall_colour | INK

    def at(self, ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Agents and ground at these ticks; empty for those not seen."""
        rows = ticks % _TICKS_KEPT
        seen = ((self.ticks[rows] == ticks) & (ticks >= 0))[:, None]
        return self.agents[rows] * seen, np.where(
            seen, self.ground[rows], np.uint32(PACKED_BACKGROUND)
        )


class SpaceTime(Projection):
    def __init__(self, scene: Scene, camera: Camera, rows: TickRows) -> None:
        super().__init__(scene, camera)
        space, self.rows = scene.space, rows
        self._set_scale(fitting_scale([camera.columns], space.size))
        self.x = self._axis(0, camera.centre)
        self.axes = [self.x]
        fine = self.scale < 1 or not space.grid
        dotted = camera.style == "braille" or (camera.style == "auto" and fine)
        self.style = "braille" if dotted else "blocks"
        self.tall = 0.5 if dotted else 2 if self.scale >= 2 and space.grid else 1  # pixels a tick
        self.glyphs = self.tall == 2
        self.first = max(scene.tick + 1 - int(camera.rows * 2 / self.tall), 0)

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        now = (self.scene.tick - self.first + 0.5) * self.tall
        return self.x.pixel(pos[:, 0]), np.full(len(pos), now)

    def directions(self, pos: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return steps * [self.scale, 0]

    def lines(self, lines_in: LinesIn) -> Lines | None:
        """Along the row of this tick."""
        low, high = self.x.span(self.cells.columns)
        if (lines := lines_in([low], [high])) is None:
            return None
        x = (lines.start[:, 0] - self.x.coordinate(0)) * self.scale
        start = np.stack([x, self.locate(lines.start)[1]], axis=1)
        return lines._replace(start=start, step=self.directions(lines.start, lines.step))

    def _sample(self, fine: int) -> tuple[np.ndarray, np.ndarray]:
        """Recent ticks at `fine` samples a pixel each way. No agent falls between samples."""
        ticks = self.first + (np.arange(self.cells.rows * 2 * fine) / fine / self.tall).astype(int)
        agents, ground = self.rows.at(np.where(ticks <= self.scene.tick, ticks, -1))
        # A sample has the bins between its edges, or if it is the narrower, that at its middle.
        per_pixel = self.rows.bins / self.rows.size / self.scale
        edges = (np.arange(self.cells.columns * fine + 1) + 0.5 * (per_pixel <= fine) + TIE) / fine
        bins = np.floor((edges + self.x.origin * self.scale) * per_pixel).astype(np.int64)
        within = self.x.seam | ((bins[:-1] >= 0) & (bins[:-1] < self.rows.bins))
        if self.x.seam:
            agents, ground = (np.roll(each, -bins[0], axis=1) for each in (agents, ground))
            bins -= bins[0]
        bins = bins.clip(0, self.rows.bins)
        agents = np.maximum.reduceat(np.pad(agents, ((0, 0), (0, 1))), bins, axis=1)[:, :-1]
        ground = ground[:, np.minimum(bins[:-1], self.rows.bins - 1)]
        return (agents & (INK | WHITE)) * within, np.where(within, ground, np.uint32(VOID))

    def draw(self, trail: VisibleAgents | None, before: Manner) -> None:
        cells, agents = self.cells, self.agents
        self.rows.record(self.scene.tick, agents, self.layers)  # it may have been edited since
        sampled, ground = self._sample(1)
        cells.walls, cells.ground = ground >= INK, (ground & WHITE).astype(np.uint32)
        if self.style == "braille":
            sampled, _ = self._sample(2)
            down, across = np.nonzero(sampled)
            draw_dots(cells, down, across, sampled[down, across] & WHITE)
        else:
            cells.blocks = sampled
        placed = Placed(agents, *self.locate(agents.pos))
        cells.identify(placed.x, placed.y, agents.ids)
        plain, _, written = self._divide(placed, cells.columns, before)
        for these in (plain.only(self.glyphs & (plain.agents.glyph > 0)), written):
            if self.glyphs:
                down, across, _ = self.squares(these.x, these.y)
                now = down >> 1 == self.scene.tick - self.first
                cells.blocks[down[now], across[now]] = 0
            self._write(these)
