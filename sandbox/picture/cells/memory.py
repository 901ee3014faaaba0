"""What a picture of one world needs from earlier ticks: trails, flashes, 1D rows and plots."""

from __future__ import annotations

import time
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from sandbox.picture.camera import Camera
from sandbox.picture.cells.agents import Crowd, gather
from sandbox.picture.cells.cells import BACKGROUND, mix
from sandbox.picture.cells.framing import Sight
from sandbox.picture.cells.layers import Ground
from sandbox.picture.cells.series import Series
from sandbox.picture.cells.space_time import Past

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

TRAIL_FRAMES = 24
TRAIL_POINTS = 100_000
FLASH_SECONDS = 0.25
FLASHES = 400  # a tick


class Memory:
    def __init__(self, engine: Engine) -> None:
        self.size = tuple(engine.space.size)
        self.past = Past(engine) if engine.space.dims == 1 else None
        self.series = Series(engine)
        self.style = ""
        self.sight: Sight | None = None
        self._trail: deque[tuple[int, Crowd]] = deque(maxlen=TRAIL_FRAMES)
        self._bleeps: deque[tuple[float, int, np.ndarray]] = deque(maxlen=8)
        self.after_tick(engine, Camera())

    def after_tick(self, engine: Engine, camera: Camera) -> None:
        self.series.record(engine)
        if self.past is not None:
            self.past.record(engine.tick, gather(engine), Ground(engine, camera.layer))

    def hear(self, tick: int, places: np.ndarray) -> None:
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

    def trail(self, tick: int, crowd: Crowd, wanted: bool) -> Crowd | None:
        """Where agents were in earlier frames, the oldest first and faintest."""
        while self._trail and (not wanted or self._trail[-1][0] >= tick):
            self._trail.pop()
        if not wanted:
            return None
        earlier = [old for _, old in self._trail]
        share = TRAIL_POINTS // TRAIL_FRAMES
        # Chosen by id, so that the same agents leave a trail in every frame.
        self._trail.append((tick, crowd.only(crowd.ids % (len(crowd.ids) // share + 1) == 0)))
        if not earlier:
            return None
        ages = np.repeat(np.arange(len(earlier))[::-1], [len(old.ids) for old in earlier])
        trail = Crowd(*(np.concatenate(column) for column in zip(*earlier, strict=True)))
        fade = 0.35 + 0.55 * (ages // 4 * 4) / TRAIL_FRAMES
        return trail._replace(colour=mix(trail.colour, BACKGROUND, fade))
