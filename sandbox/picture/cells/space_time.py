"""A 1D world as space against time: a row for every tick, the newest lowest."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.picture.camera import Axis, Camera, fitting_scale
from sandbox.picture.cells.agents import Crowd, draw_glyphs
from sandbox.picture.cells.cells import BACKGROUND, INK, VOID, WALL, WHITE, Cells
from sandbox.picture.cells.layers import Ground

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

_TICKS_KEPT = 600
_MOST_BINS = 8192
_BINS_WHEN_SMOOTH = 1024


class Past:
    """Recent ticks, each as a row of agents' colours and a row of the ground's, in equal bins."""

    def __init__(self, engine: Engine) -> None:
        self.size, self.grid = engine.space.size[0], engine.space.grid
        per_cell = 1 if self.grid else -(-_BINS_WHEN_SMOOTH // self.size)
        self.bins = min(self.size * per_cell, _MOST_BINS)
        self.ticks = np.full(_TICKS_KEPT, -1)
        self.agents = np.zeros((_TICKS_KEPT, self.bins), np.uint32)
        self.ground = np.full((_TICKS_KEPT, self.bins), BACKGROUND, np.uint32)
        centres = (np.arange(self.bins) + 0.5) * (self.size / self.bins)
        self._cells = (centres + (0 if self.grid else 0.5)).astype(np.int64).clip(0, self.size - 1)

    def record(self, tick: int, crowd: Crowd, ground: Ground) -> None:
        row = tick % _TICKS_KEPT
        bins = (crowd.pos[:, 0] + (0.5 if self.grid else 0)) * (self.bins / self.size)
        self.ticks[row] = tick
        self.agents[row] = 0
        self.agents[row, np.minimum(bins.astype(np.intp), self.bins - 1)] = crowd.colour | INK
        self.ground[row] = ground.heat((self._cells,)) if ground.has_heat else BACKGROUND
        if ground.walls is not None:
            self.ground[row, ground.walls[self._cells].astype(bool)] = WALL

    def rows(self, ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Agents and ground at these ticks; empty for those not seen."""
        rows = ticks % _TICKS_KEPT
        seen = ((self.ticks[rows] == ticks) & (ticks >= 0))[:, None]
        return self.agents[rows] * seen, np.where(seen, self.ground[rows], np.uint32(BACKGROUND))


class SpaceTime:
    def __init__(self, engine: Engine, camera: Camera, past: Past) -> None:
        self.engine, self.camera, self.past = engine, camera, past
        space = engine.space
        self.fit = fitting_scale([camera.columns], space.size, space.grid, False)
        self.scale = max(camera.scale or 0, self.fit)
        centre = camera.centre[0] if camera.centre else None
        self.x = Axis.across(camera.columns, past.size, self.scale, centre, space.grid, space.wraps)
        fine = self.scale < 1 or not space.grid
        dotted = camera.style == "braille" or (camera.style == "auto" and fine)
        self.style = "braille" if dotted else "blocks"
        self.tall = 0.5 if dotted else 2 if self.scale >= 2 and space.grid else 1  # pixels a tick
        self.first = max(engine.tick + 1 - int(camera.rows * 2 / self.tall), 0)

    def lens(self) -> dict[str, Any]:
        return {"axes": [asdict(self.x)], "slice": None, "first_tick": self.first}

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        now = (self.engine.tick - self.first + 0.5) * self.tall
        return self.x.pixel(pos[:, 0]), np.full(len(pos), now)

    def _sample(self, sheet: Cells, fine: int) -> tuple[np.ndarray, np.ndarray]:
        """The past at `fine` samples a pixel each way. No agent falls between samples."""
        ticks = self.first + (np.arange(sheet.rows * 2 * fine) / fine / self.tall).astype(int)
        agents, ground = self.past.rows(np.where(ticks <= self.engine.tick, ticks, -1))
        edges = np.arange(sheet.columns * fine + 1) / fine / self.scale + self.x.origin
        bins = np.floor(edges * (self.past.bins / self.past.size) + 1e-6).astype(np.int64)
        within = self.x.seam | ((bins[:-1] >= 0) & (bins[:-1] < self.past.bins))
        if self.x.seam:
            agents, ground = (np.roll(rows, -bins[0], axis=1) for rows in (agents, ground))
            bins -= bins[0]
        bins = bins.clip(0, self.past.bins)
        agents = np.maximum.reduceat(np.pad(agents, ((0, 0), (0, 1))), bins, axis=1)[:, :-1]
        ground = ground[:, np.minimum(bins[:-1], self.past.bins - 1)]
        return agents * within, np.where(within, ground, np.uint32(VOID))

    def draw(
        self, sheet: Cells, ground: Ground, crowd: Crowd, trail: Crowd | None, before: str
    ) -> None:
        self.past.record(self.engine.tick, crowd, ground)  # it may have been edited since the tick
        agents, sheet.ground = self._sample(sheet, 1)
        sheet.walls = sheet.ground == WALL
        if self.style == "braille":
            agents, _ = self._sample(sheet, 2)
            sheet.dots = agents != 0
            colours = agents.reshape(sheet.rows, 4, sheet.columns, 2).max(axis=(1, 3))
            sheet.dot_colours = colours & WHITE
        else:
            sheet.blocks = agents
        x, y = self.locate(crowd.pos)
        sheet.name(x, y, crowd.ids)
        if self.tall == 2 and crowd.glyph.any():
            written = crowd.glyph > 0
            sheet.blocks[int(y[0]) - 1 : int(y[0]) + 1] = 0
            draw_glyphs(sheet, crowd.only(written), x[written], y[written], self.engine.strings)
            plain = ~written
            sheet.stamp(x[plain], y[plain], crowd.colour[plain], np.ones((2, 2), bool))
