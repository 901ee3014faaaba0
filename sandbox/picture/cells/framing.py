"""What the view shows until it is zoomed or panned, where that is not the whole world."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sandbox.api.opening import life
from sandbox.picture.camera import Camera, fitting_scale

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine


class Sight(NamedTuple):
    scale: float
    centre: list[float]
    pixels: tuple[int, int]  # of the screen that it was chosen for
    tick: int  # the latest that it has shown


def sight_of(engine: Engine, camera: Camera, before: Sight | None) -> Sight | None:
    """A pattern on the endless plane. The picture holds still until the pattern outgrows it."""
    box = life.occupied(engine)
    if box is None:
        return None
    pixels = max(camera.columns, 1), max(camera.rows, 1) * 2
    if before and before.pixels == pixels and before.tick <= engine.tick:
        reach = np.abs(np.array(box) - 0.5 - before.centre) * before.scale
        if (reach <= np.divide(pixels, 2)).all():
            return before._replace(tick=engine.tick)
    low, high = life.with_border(box, engine.space.size, 0.15)
    scale = fitting_scale(pixels, (high - low).tolist(), grid=True, glyphs=False)
    return Sight(scale, ((low + high - 1) / 2).tolist(), pixels, engine.tick)
