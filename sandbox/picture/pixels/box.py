"""A 3D world in pixels: a box in perspective, where nearer is larger and brighter."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.picture import palette
from sandbox.picture.camera import Camera
from sandbox.picture.layers import ShownLayers
from sandbox.picture.lines import Lines
from sandbox.picture.orbit import Orbit, fog
from sandbox.picture.palette import PACKED_BACKGROUND, VOID
from sandbox.picture.pixels.drawing import LEVELS, Drawing, Recent
from sandbox.picture.pixels.marks import marks_of
from sandbox.picture.pixels.raster import GLOW, Marks, Raster
from sandbox.picture.scene import Scene, VisibleAgents
from sandbox.shapes import SQUARE

if TYPE_CHECKING:
    from PIL.Image import Image


class BoxDrawing(Drawing):
    def __init__(
        self,
        scene: Scene,
        size: tuple[int, int],
        recent: Recent,
        camera: Camera,
        agents: VisibleAgents,
        orbit: Orbit,
    ) -> None:
        super().__init__(scene, size, recent)
        self.agents, self.orbit, box = agents, orbit, orbit.corners[[0, -1]]
        self.links = scene.links(*box) if camera.links else None
        self.drawn = scene.drawn_lines(*box)
        self.layers = layers = ShownLayers(scene, camera.layer, LEVELS)
        at, self.spacing = orbit.sampled_cells()
        self.cells = np.stack(at, axis=1) + self.space.to_middle
        self.heat = layers.heat(at) if layers.legend else None
        self.walls = None if layers.walls is None else layers.walls[at].astype(bool)

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.orbit.project(pos)[:2]

    def laid_out(self, lines: Lines) -> Lines:
        lines, depth = self.orbit.flattened(lines)
        return lines._replace(colour=_fogged(lines.colour, depth))

    def image(self) -> Image:
        raster, orbit = Raster(np.full(self.size[::-1], VOID, np.uint32)), self.orbit
        if self.heat is not None:  # a layer glows through the box
            warm = self.heat != PACKED_BACKGROUND
            strength = abs(palette.unpack(self.heat[warm]) - np.array(palette.BACKGROUND))
            opacity = strength.max(axis=1, initial=0) / 255 * min(4 / len(warm) ** (1 / 3), 0.8)
            self._paint_cells(raster, warm, 2.4, GLOW, self.heat[warm], opacity)
        if self.walls is not None:
            self._paint_cells(raster, self.walls, 0.7, SQUARE, self.layers.wall_colour, 0.35)
        raster.stroke(self.laid_out(orbit.edges()), self.unit)
        self._stroke_lines(raster, orbit.scale)
        x, y, depth = orbit.project(self.agents.pos)
        agents = self.agents._replace(colour=_fogged(self.agents.colour, depth))
        if agents.shape.any():
            agents = agents._replace(heading=orbit.directions(agents.pos, agents.heading))
        room = min(math.prod(self.size), 2 * (orbit.radius * orbit.scale) ** 2)
        found = marks_of(agents, x, y, orbit.scale, room, self.unit)
        found = found._replace(radius=found.radius * orbit.nearness(depth))
        raster.paint(found.only(_far_to_near(depth)))
        self._flash(raster, orbit.scale)
        return raster.image()

    def _paint_cells(
        self, raster: Raster, chosen: np.ndarray, across: float, shape: int, *looks: Any
    ) -> None:
        """`looks` are their colours and opacities."""
        x, y, depth = self.orbit.project(self.cells[chosen])
        radius = self.orbit.scale * self.orbit.nearness(depth) * self.spacing * across / 2
        found = Marks(x, y, radius, shape, _fogged(looks[0], depth), opacity=looks[1])
        raster.paint(found.only(_far_to_near(depth)))


def _fogged(colours: Any, depth: np.ndarray) -> np.ndarray:
    return palette.mix(colours, PACKED_BACKGROUND, fog(depth) * 0.65)


def _far_to_near(depth: np.ndarray) -> np.ndarray:
    return np.argsort((depth * -10_000).astype(np.int16), kind="stable")
