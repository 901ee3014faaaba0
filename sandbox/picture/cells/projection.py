"""What the ways of laying a world on the screen have in common."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sandbox.picture.camera import Axis, Camera
from sandbox.picture.scene import Scene


class Projection:
    """Made for one picture. Each also has a `draw`, which may settle on another `style`."""

    style = "blocks"
    axes: Sequence[Axis] = ()
    slice: int | None = None

    def __init__(self, scene: Scene, camera: Camera, whole: float, fit: float = 0) -> None:
        self.scene, self.space, self.camera = scene, scene.space, camera
        self.whole, self.fit = whole, max(fit, whole)
        self.scale = max(camera.scale or self.fit, whole)

    def locate(self, pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel positions."""
        raise NotImplementedError
