"""A 3D world as a box in perspective. What is nearer is larger and brighter."""

from __future__ import annotations

import math

import numpy as np

from sandbox.picture.camera import Camera
from sandbox.picture.cells import styles
from sandbox.picture.cells.cells import Cells
from sandbox.picture.cells.choice import style_by_number
from sandbox.picture.cells.projection import LinesIn, Manner, Projection
from sandbox.picture.cells.shares import lottery
from sandbox.picture.cells.styles import Placed
from sandbox.picture.lines import Lines, clipped
from sandbox.picture.orbit import EDGE, Orbit, fog
from sandbox.picture.palette import PACKED_BACKGROUND, VOID, mix
from sandbox.picture.scene import Scene, VisibleAgents

_SHADES = 6


class Perspective(Projection):
    def __init__(self, scene: Scene, camera: Camera) -> None:
        super().__init__(scene, camera)
        self.orbit = orbit = Orbit(scene.space, camera.yaw, camera.pitch, camera.pixels)
        if camera.follow and camera.centre and camera.scale:
            orbit.centre = np.array(camera.centre)
        self._set_scale(orbit.scale)
        orbit.scale = self.scale

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.orbit.project(pos)[:2]

    def directions(self, pos: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return self.orbit.directions(pos, steps)

    def scales(self, pos: np.ndarray) -> np.ndarray:
        return self.scale * self.orbit.nearness(self.orbit.project(pos)[2])

    def character_at(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x, y

    @staticmethod
    def _fogged(colours: np.ndarray | int, depth: np.ndarray) -> np.ndarray:
        return mix(colours, PACKED_BACKGROUND, np.round(fog(depth) * _SHADES) / _SHADES * 0.75)

    def lines(self, lines_in: LinesIn) -> Lines | None:
        if (lines := lines_in(*self.orbit.corners[[0, -1]])) is None:
            return None
        lines, depth = self.orbit.flattened(lines)
        lines = lines._replace(colour=self._fogged(lines.colour, depth))
        for axis, pixels in enumerate(self.camera.pixels):
            lines = clipped(lines, axis, 0, pixels)
        return lines

    def draw(self, trail: VisibleAgents | None, before: Manner) -> None:
        cells, placed = self.cells, Placed(self.agents, *self.locate(self.agents.pos))
        self._draw_box()
        self._draw_layers()
        pixels = min(cells.blocks.size, 2 * (self.orbit.radius * self.scale) ** 2)
        plain, large, written = self._divide(placed, pixels / 2, before)
        self.style = self.camera.style
        if self.style == "auto":
            self.style = style_by_number(len(plain.x) // 2, pixels, 1, before.style)
        if trail is not None and self.style != "density":
            cells.dot(*self.locate(trail.pos), trail.colour)
        if self.style == "density":
            styles.draw_density(cells, plain)
        elif self.style == "braille":
            styles.draw_braille(cells, self._in_depth(plain)[0])
        else:
            plain, depth = self._in_depth(plain)
            sides = np.round(self.scale * 0.6 * (1 - depth * 0.6)).clip(1, 24).astype(int)
            for side in np.unique(sides).tolist():
                agents, x, y = plain.only(sides == side)
                if len(x) * side**2 > 8 * cells.blocks.size:
                    styles.draw_discs(cells, Placed(agents, x, y), side)
                else:
                    cells.stamp(x, y, agents.colour, styles.footprint(side, True), agents.ids)
        self._draw_large(self._in_depth(large)[0])
        self._write(self._in_depth(written)[0])

    def _in_depth(self, placed: Placed) -> tuple[Placed, np.ndarray]:
        """The furthest first and faintest, and their depths."""
        depth = self.orbit.project(placed.agents.pos)[2]
        order = np.argsort((depth * -1000).astype(np.int64) << 32 | lottery(placed.agents.ids))
        (agents, x, y), depth = placed.only(order), depth[order]
        return Placed(agents._replace(colour=self._fogged(agents.colour, depth)), x, y), depth

    def _dot(self, pos: np.ndarray, colour: int) -> None:
        x, y, depth = self.orbit.project(pos)
        self.cells.dot(x, y, self._fogged(colour, depth))

    def _draw_box(self) -> None:
        edges, count = self.orbit.edges(), min(int(max(self.space.size) * self.scale * 3) + 2, 2000)
        along = edges.start[:, None] + edges.step[:, None] * np.linspace(0, 1, count)[:, None]
        self._dot(along.reshape(-1, 3), EDGE)

    def _draw_layers(self) -> None:
        """Layers glow through the box, the strongest cell on each line of sight; walls are dots."""
        cells, layers = self.cells, self.layers
        if layers.walls is None and not layers.legend:
            return
        at, spacing = self.orbit.sampled_cells()
        pos = np.stack(at, axis=1) + self.space.to_middle
        if layers.legend:
            heat = layers.heat(at)
            warm = np.flatnonzero(heat != PACKED_BACKGROUND)
            warm = warm[np.argsort((heat[warm] >> 16) + (heat[warm] >> 8 & 255))]
            side = min(math.ceil(self.scale * spacing), 4)
            glow = Cells(cells.columns, cells.rows)
            glow.stamp(*self.locate(pos[warm]), heat[warm], styles.footprint(side, False))
            cells.ground = np.where(glow.blocks, mix(VOID, glow.blocks, 0.6), cells.ground)
        if layers.walls is not None:
            self._dot(pos[layers.walls[at].astype(bool)], cells.wall_colour)
