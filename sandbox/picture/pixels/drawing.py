"""What one picture needs of a world, copied so that any thread may paint it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sandbox.picture.lines import Lines
from sandbox.picture.palette import WHITE
from sandbox.picture.pixels.marks import unit_of
from sandbox.picture.pixels.raster import GLOW, Marks, Raster
from sandbox.picture.scene import Scene

if TYPE_CHECKING:
    from PIL.Image import Image

LEVELS = 256  # of a layer's colours
_OPEN_LINKS = 2000  # beyond that they grow fainter, or they would be one sheet of colour


class Recent(NamedTuple):
    """What shows of earlier ticks."""

    trails: Lines | None = None  # a line's rank is its age, from 0 to 1
    flashes: Sequence[tuple[float, np.ndarray]] = ()  # a strength, and the places that bleeped


class Drawing:
    def __init__(self, scene: Scene, size: tuple[int, int], recent: Recent) -> None:
        self.space, self.size, self.unit, self.recent = scene.space, size, unit_of(size), recent
        self.links: Lines | None = None  # these two are in the world's coordinates
        self.drawn: Lines | None = None

    def image(self) -> Image:
        raise NotImplementedError

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel positions."""
        raise NotImplementedError

    def laid_out(self, lines: Lines) -> Lines:
        """In pixels."""
        raise NotImplementedError

    def _stroke_lines(self, raster: Raster, scale: float) -> None:
        width = min(max(scale / 8, 1), 1.5 * self.unit)
        if trails := self.recent.trails:
            raster.stroke(self.laid_out(trails), width * 1.2, lambda age: 0.6 * (1 - age) ** 1.5)
        if links := self.links:
            opacity = max((_OPEN_LINKS / max(len(links.rank), _OPEN_LINKS)) ** 0.5, 0.3)
            raster.stroke(self.laid_out(links), width, opacity)
        if self.drawn:
            raster.stroke(self.laid_out(self.drawn), max(width, self.unit))

    def _flash(self, raster: Raster, scale: float) -> None:
        radius = min(max(1.3 * scale, 6 * self.unit), 40 * self.unit)
        for strength, places in self.recent.flashes:
            x, y = self.locate(places)
            raster.paint(Marks(x, y, radius, GLOW, WHITE, opacity=0.95 * strength))
