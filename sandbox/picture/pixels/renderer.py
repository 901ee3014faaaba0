"""A scene in pixels: for notebooks, PNG and GIF files, video and the audience's window."""

from __future__ import annotations

import io
import sys
from copy import copy
from typing import TYPE_CHECKING

import numpy as np

from sandbox.api.opening.life_patterns import Box, with_border
from sandbox.picture.camera import Camera
from sandbox.picture.flashes import Flashes
from sandbox.picture.orbit import Orbit
from sandbox.picture.pixels.bands import TALLEST, BandDrawing, Bands, band_height
from sandbox.picture.pixels.box import BoxDrawing
from sandbox.picture.pixels.drawing import Drawing, Recent
from sandbox.picture.pixels.marks import SIDE
from sandbox.picture.pixels.plan import PlanDrawing
from sandbox.picture.scene import Scene
from sandbox.picture.trails import Trails

if TYPE_CHECKING:
    from PIL.Image import Image

LARGEST_CELL = 24  # pixels, in a picture that is given no size
TURNING = 0.24  # radians a second, of a 3D world


class PixelRenderer:
    """Draws one world again and again, in pictures of one size.

    Without a `size` they have the world's proportions. For a 1D world, that takes the number of
    `ticks` that are to be recorded.
    """

    def __init__(
        self,
        scene: Scene,
        size: tuple[int, int] | None = None,
        ticks: int = 0,
        trails: bool = False,
    ) -> None:
        self._scene, self._size, self._ticks = scene, size, ticks
        self._camera = Camera(trails=trails)
        self._live = False  # whether a view's camera is being followed
        self._flashes = Flashes()
        self._follow(scene, [])

    def _follow(self, scene: Scene, inside: list[list[int]]) -> None:
        self._inside, self._space, self._trails = inside, scene.space, Trails()
        self._bands: Bands | None = None
        self._box: Box | None = None  # the part of an endless plane that is in the picture

    def record_tick(self, seconds: float = 0.0) -> int:
        """Note a tick, which first shows at that time. Returns how many may pass unrecorded."""
        scene = self._shown()
        self._flashes.record(self._scene.tick, seconds, self._scene.bleeped)
        if scene.space.dims == 1:
            self._bands_for(scene).record(scene, self._camera.layer)
        elif self._camera.trails and not self._live:
            self._trails.record(scene.tick, scene.agents())
        else:
            return sys.maxsize
        return 1

    def image(self, seconds: float | None = None) -> Image:
        """Without a time there are no flashes."""
        return self.drawing(seconds).image()

    def drawing(self, seconds: float | None, camera: Camera | None = None) -> Drawing:
        """Of the world as it is now, showing what a view's camera does."""
        if camera:
            self._camera, self._live = copy(camera), True
        scene, camera = self._shown(), self._camera
        if scene.space.dims == 1:
            recent = Recent(None, self._lit(seconds))
            return BandDrawing(scene, recent, self._bands_for(scene), camera.layer)
        agents = scene.agents(by_id=not self._live)
        self._trails.record(scene.tick, agents if camera.trails else None)
        recent = Recent(self._trails.lines(scene.space), self._lit(seconds))
        if (followed := scene.inspect(camera.selected) if camera.follow else None) is not None:
            camera.centre = followed.pos
        fits = len(camera.centre or ()) == scene.space.dims  # it may be for the world before
        centre = camera.centre if camera.scale and fits else None
        if scene.space.dims == 3 and camera.slice is None:
            size = self._size = self._size or (SIDE, SIDE)
            turned = 0 if self._live else TURNING * (seconds or 0)
            orbit = Orbit(scene.space, camera.yaw + turned, camera.pitch, size)
            orbit.scale = max(orbit.scale, self._zoomed(size))
            if followed and centre:
                orbit.centre = np.array(centre)
            return BoxDrawing(scene, size, recent, camera, agents, orbit)
        low, high = self._framed(scene)
        size = self._size = self._size or self._fitted(high - low)
        scale = float(min(size / (high - low)))
        if camera.scale:
            scale = max(float(min(np.divide(size, scene.space.size[:2]))), self._zoomed(size))
        elif self._box:
            centre = ((low + high - 1) / 2).tolist()
        return PlanDrawing(scene, size, recent, camera, agents, scale, centre)

    def _shown(self) -> Scene:
        scene, inside = self._scene.nested(self._camera.inside)
        if (inside, scene.space) != (self._inside, self._space):
            self._follow(scene, inside)
        return scene

    def _lit(self, seconds: float | None) -> list[tuple[float, np.ndarray]]:
        if seconds is None or self._inside or not self._camera.flashes:
            return []
        return [(share, places) for _, share, places in self._flashes.at(seconds) if share > 0]

    def _zoomed(self, size: tuple[int, int]) -> float:
        """The scale that shows all that the view does, if that has zoomed in."""
        return (self._camera.scale or 0) * float(min(np.divide(size, self._camera.pixels)))

    def _framed(self, scene: Scene) -> Box:
        """It moves only when a pattern leaves the picture, so that a film is steady."""
        box, before, world = scene.pattern_box(), self._box, np.array(scene.space.size)
        if box is None:
            self._box = None
        elif before is None:
            self._box = with_border(box, world, 0.1)
        elif (box[0] < before[0]).any() or (box[1] > before[1]).any():
            low, high = with_border(box, world, 0.25)
            cells = np.maximum(high - low, before[1] - before[0])
            self._box = (low := (low + high - cells) // 2), low + cells
        return self._box or (np.zeros(2, int), world[:2])

    def _fitted(self, cells: np.ndarray) -> tuple[int, int]:
        """A grid's cells are a whole number of pixels, where there is room."""
        scale = SIDE / cells.max()
        if self._space.grid and scale >= 1:
            scale = min(int(scale), LARGEST_CELL)
        width, height = np.maximum(np.round(cells * scale), 1).astype(int).tolist()
        return width, height

    def _bands_for(self, scene: Scene) -> Bands:
        space, high = scene.space, 0
        if self._size is None:
            width, _ = self._fitted(np.array([space.size[0], 1]))
            # A few ticks are stretched, or the picture would be a sliver.
            high = max(band_height(space, width), TALLEST // (self._ticks + 1))
            rows = min(self._ticks + 1, SIDE // high) * high
            self._size = width, rows if space.grid else min(rows + TALLEST // 2, SIDE)
        if self._bands is None:
            self._bands = Bands(space, self._size, high or band_height(space, self._size[0]))
        return self._bands


def png(scene: Scene) -> bytes:
    file = io.BytesIO()
    PixelRenderer(scene).image().save(file, "PNG")
    return file.getvalue()
