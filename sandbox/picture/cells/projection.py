"""What the ways of laying a world on the screen have in common."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sandbox.picture.camera import Axis, Camera
from sandbox.picture.cells.cells import Cells
from sandbox.picture.layers import ShownLayers
from sandbox.picture.lines import Lines
from sandbox.picture.scene import Scene, VisibleAgents


class Projection:
    """Made for one picture, which `draw` puts in `cells`. It may settle on another `style`."""

    style = "blocks"
    axes: Sequence[Axis] = ()
    slice: int | None = None

    def __init__(self, scene: Scene, camera: Camera) -> None:
        self.scene, self.space, self.camera = scene, scene.space, camera
        self.cells = Cells(max(camera.columns, 1), max(camera.rows, 1))
        self.agents, self.layers = scene.agents(), ShownLayers(scene, camera.layer)

    def _set_scale(self, whole: float, fit: float = 0) -> None:
        self.whole, self.fit = whole, max(fit, whole)
        self.scale = max(self.camera.scale or self.fit, whole)

    def _axis(self, index: int, centre: Sequence[float] | None) -> Axis:
        at = centre[index] if centre else None
        return Axis.across(self.camera.pixels[index], self.space, index, self.scale, at)

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel positions."""
        raise NotImplementedError

    def links(self) -> Lines | None:
        """Those in sight, in pixels."""
        return None

    def draw(self, trail: VisibleAgents | None, before: str) -> None:
        """`before` is the style of the last picture."""
        raise NotImplementedError
