"""A 3D world as a box in perspective. What is nearer is larger and brighter."""

from __future__ import annotations

import itertools
import math

import numpy as np

from sandbox.picture.camera import Camera
from sandbox.picture.cells import styles
from sandbox.picture.cells.cells import BACKGROUND, VOID, Cells
from sandbox.picture.cells.choice import style_by_number
from sandbox.picture.cells.projection import LinesIn, Manner, Projection
from sandbox.picture.cells.shares import lottery
from sandbox.picture.cells.styles import Placed
from sandbox.picture.lines import Lines, clipped
from sandbox.picture.palette import mix
from sandbox.picture.scene import Scene, VisibleAgents

_EYE = 3.2  # its distance, in radii of the world
_EDGE = 0x56608A
_SHADES = 6
_CELLS_AN_AXIS = 32  # walls and layers are sampled no finer than this
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_EDGES = [(a, b) for a, b in itertools.combinations(range(8), 2) if (a ^ b).bit_count() == 1]


class Perspective(Projection):
    def __init__(self, scene: Scene, camera: Camera) -> None:
        super().__init__(scene, camera)
        self.size = np.array(scene.space.size, float)
        self.corners = _CORNERS * self.size - (0.5 if scene.space.grid else 0.0)
        self.radius = float(np.linalg.norm(self.size)) / 2
        self.centre = self.corners.mean(axis=0)
        if camera.follow and camera.centre and camera.scale:
            self.centre = np.array(camera.centre)
        cos, sin = math.cos(camera.yaw), math.sin(camera.yaw)
        yaw = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        cos, sin = math.cos(camera.pitch), math.sin(camera.pitch)
        self.turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]) @ yaw
        # The fit holds at every yaw, so that the box does not breathe as it turns.
        wide = math.hypot(self.size[0], self.size[2]) / 2
        tall = abs(cos) * self.size[1] / 2 + abs(sin) * wide
        self._set_scale(min(camera.columns / 2 / wide / 1.1, camera.rows / tall / 1.25))

    def _project(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Pixel positions, and depths from -1 (nearest) to 1."""
        x, y, z = self.turn @ (pos - self.centre).T
        depth = z / self.radius
        gain = self.scale * _EYE / (_EYE + depth)
        return x * gain + self.camera.columns / 2, y * gain + self.camera.rows, depth

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._project(pos)[:2]

    def directions(self, pos: np.ndarray, steps: np.ndarray) -> np.ndarray:
        x, y, z = self.turn @ (pos - self.centre).T
        across, down, away = self.turn @ steps.T
        shrinking = away / (_EYE * self.radius + z)
        return (np.array([across - x * shrinking, down - y * shrinking]) * self.scales(pos)).T

    def scales(self, pos: np.ndarray) -> np.ndarray:
        return self.scale * _EYE / (_EYE + (pos - self.centre) @ self.turn[2] / self.radius)

    def character_at(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return x, y

    @staticmethod
    def _fogged(colours: np.ndarray | int, depth: np.ndarray) -> np.ndarray:
        fog = np.round((depth * 0.7 + 0.4).clip(0, 1) * _SHADES) / _SHADES
        return mix(colours, BACKGROUND, fog * 0.75)

    def lines(self, lines_in: LinesIn) -> Lines | None:
        if (lines := lines_in(self.corners[0], self.corners[-1])) is None:
            return None
        near, far = (np.array(self._project(at)) for at in (lines.start, lines.start + lines.step))
        colour = self._fogged(lines.colour, (near[2] + far[2]) / 2)
        lines = Lines(near[:2].T, (far - near)[:2].T, colour, lines.rank)
        for axis, pixels in enumerate(self.camera.pixels):
            lines = clipped(lines, axis, 0, pixels)
        return lines

    def draw(self, trail: VisibleAgents | None, before: Manner) -> None:
        cells, placed = self.cells, Placed(self.agents, *self.locate(self.agents.pos))
        self._draw_box()
        self._draw_layers()
        pixels = min(cells.blocks.size, 2 * (self.radius * self.scale) ** 2)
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
        depth = self._project(placed.agents.pos)[2]
        order = np.argsort((depth * -1000).astype(np.int64) << 32 | lottery(placed.agents.ids))
        (agents, x, y), depth = placed.only(order), depth[order]
        return Placed(agents._replace(colour=self._fogged(agents.colour, depth)), x, y), depth

    def _dot(self, pos: np.ndarray, colour: int) -> None:
        x, y, depth = self._project(pos)
        self.cells.dot(x, y, self._fogged(colour, depth))

    def _draw_box(self) -> None:
        along = np.linspace(0, 1, min(int(self.size.max() * self.scale * 3) + 2, 2000))[:, None]
        lines = [self.corners[a] * (1 - along) + self.corners[b] * along for a, b in _EDGES]
        self._dot(np.concatenate(lines), _EDGE)

    def _draw_layers(self) -> None:
        """Layers glow through the box, the strongest cell on each line of sight; walls are dots."""
        cells, layers = self.cells, self.layers
        if layers.walls is None and not layers.legend:
            return
        axes = [np.arange(0, int(n), int(n - 1) // _CELLS_AN_AXIS + 1) for n in self.size]
        at = tuple(axis.ravel() for axis in np.meshgrid(*axes))
        pos = np.stack(at, axis=1) + self.space.to_middle
        if layers.legend:
            heat = layers.heat(at)
            warm = np.flatnonzero(heat != BACKGROUND)
            warm = warm[np.argsort((heat[warm] >> 16) + (heat[warm] >> 8 & 255))]
            side = min(math.ceil(self.scale * self.size.max() / max(map(len, axes))), 4)
            glow = Cells(cells.columns, cells.rows)
            glow.stamp(*self.locate(pos[warm]), heat[warm], styles.footprint(side, False))
            cells.ground = np.where(glow.blocks, mix(VOID, glow.blocks, 0.6), cells.ground)
        if layers.walls is not None:
            self._dot(pos[layers.walls[at].astype(bool)], cells.wall_colour)
