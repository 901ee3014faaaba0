"""What a picture of one world needs from earlier ticks: trails, flashes, 1D rows and plots."""

from __future__ import annotations

import time
from collections import deque

import numpy as np

from sandbox.picture.camera import Camera
from sandbox.picture.cells.cells import BACKGROUND
from sandbox.picture.cells.plane import Framing
from sandbox.picture.cells.plot_history import PlotHistory
from sandbox.picture.cells.projection import Manner
from sandbox.picture.cells.space_time import TickRows
from sandbox.picture.layers import ShownLayers
from sandbox.picture.palette import mix
from sandbox.picture.scene import Scene, VisibleAgents

TRAIL_FRAMES = 24
TRAIL_POINTS = 100_000
FLASH_SECONDS = 0.25
FLASHES = 400  # a tick


class RecentTicks:
    def __init__(self, scene: Scene) -> None:
        self.space = scene.space
        self.rows = TickRows(scene) if scene.space.dims == 1 else None
        self.plots = PlotHistory(scene)
        self.manner = Manner()
        self.framing: Framing | None = None
        self._trail: deque[tuple[int, VisibleAgents]] = deque(maxlen=TRAIL_FRAMES)
        self._bleeps: deque[tuple[float, int, np.ndarray]] = deque(maxlen=8)
        self.record(scene, Camera())

    def record(self, scene: Scene, camera: Camera) -> None:
        self.plots.record(scene)
        if self.rows is not None:
            self.rows.record(scene.tick, scene.agents(), ShownLayers(scene, camera.layer))

    def record_bleeps(self, tick: int, places: np.ndarray) -> None:
        if len(places):
            self._bleeps.append(
                (time.monotonic(), tick, places[:: len(places) // FLASHES + 1].copy())
            )

    def flashes(self, tick: int) -> list[tuple[float, np.ndarray]]:
        """Places that bleeped, each with a strength: this tick's stay lit while paused."""
        now = time.monotonic()
        lit = [
            (1.0 if when == tick else 0.7 * (1 - (now - heard) / FLASH_SECONDS), places)
            for heard, when, places in self._bleeps
            if 0 <= tick - when <= 8
        ]
        return [(strength, places) for strength, places in lit if strength > 0]

    def trail(self, tick: int, agents: VisibleAgents, wanted: bool) -> VisibleAgents | None:
        """Where agents were in earlier frames, the oldest first and faintest."""
        while self._trail and (not wanted or self._trail[-1][0] >= tick):
            self._trail.pop()
        if not wanted:
            return None
        earlier = [old for _, old in self._trail]
        share = TRAIL_POINTS // TRAIL_FRAMES
        # Chosen by id, so that the same agents leave a trail in every frame.
        self._trail.append((tick, agents.only(agents.ids % (len(agents.ids) // share + 1) == 0)))
        if not earlier:
            return None
        ages = np.repeat(np.arange(len(earlier))[::-1], [len(old.ids) for old in earlier])
        trail = VisibleAgents.joined(earlier)
        fade = 0.35 + 0.55 * (ages // 4 * 4) / TRAIL_FRAMES
        return trail._replace(colour=mix(trail.colour, BACKGROUND, fade))
