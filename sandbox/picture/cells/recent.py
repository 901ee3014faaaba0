"""What a picture of one world needs from earlier ticks: trails, flashes, 1D rows and plots."""

from __future__ import annotations

import time
from copy import deepcopy

import numpy as np

from sandbox.picture.camera import Camera
from sandbox.picture.cells.plane import Framing
from sandbox.picture.cells.plot_history import PlotHistory
from sandbox.picture.cells.projection import Manner
from sandbox.picture.cells.space_time import TickRows
from sandbox.picture.flashes import TICKS_KEPT, Flashes
from sandbox.picture.layers import ShownLayers
from sandbox.picture.palette import PACKED_BACKGROUND, mix
from sandbox.picture.plots import LastLooks
from sandbox.picture.scene import Scene, VisibleAgents
from sandbox.picture.trails import STEPS, Trails


class RecentTicks:
    def __init__(self, scene: Scene) -> None:
        self.space = scene.space
        self.rows = TickRows(scene) if scene.space.dims == 1 else None
        self.plots, self.looks = PlotHistory(scene), LastLooks()
        self.manner = Manner()
        self.framing: Framing | None = None
        self._trails, self._flashes = Trails(), Flashes()
        self.record(scene, Camera())

    def copy_from(self, other: RecentTicks) -> None:
        self.rows, self.looks = deepcopy((other.rows, other.looks), {id(other.space): self.space})
        self.manner, self.framing = other.manner, other.framing

    def record(self, scene: Scene, camera: Camera) -> None:
        self.plots.record(scene)
        if self.rows is not None:
            layers = ShownLayers(scene, camera.layer, plain=camera.colours == "none")
            self.rows.record(scene.tick, scene.agents(), layers)

    def record_bleeps(self, tick: int, places: np.ndarray) -> None:
        self._flashes.record(tick, time.monotonic(), places)

    def flashes(self, tick: int) -> list[tuple[float, np.ndarray]]:
        """Places that bleeped, each with a strength: this tick's stay lit while paused."""
        return [
            (1.0 if when == tick else 0.7 * strength, places)
            for when, strength, places in self._flashes.at(time.monotonic())
            if when == tick or (strength > 0 and 0 < tick - when <= TICKS_KEPT)
        ]

    def trail(self, tick: int, agents: VisibleAgents, wanted: bool) -> VisibleAgents | None:
        """Where agents were in earlier frames, the oldest first and faintest."""
        self._trails.record(tick, agents if wanted else None)
        if not (earlier := self._trails.earlier()):
            return None
        ages = np.repeat(np.arange(len(earlier))[::-1], [len(old.ids) for old in earlier])
        trail = VisibleAgents.joined(earlier)
        fade = 0.35 + 0.55 * (ages // 4 * 4) / STEPS
        return trail._replace(colour=mix(trail.colour, PACKED_BACKGROUND, fade))
