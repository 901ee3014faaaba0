"""Where agents have lately bleeped."""

from __future__ import annotations

from collections import deque

import numpy as np

FLASH_SECONDS = 0.25
MOST_FLASHES = 400  # of one tick
TICKS_KEPT = 8


class Flashes:
    def __init__(self) -> None:
        self._kept: deque[tuple[int, float, np.ndarray]] = deque(maxlen=TICKS_KEPT)

    def record(self, tick: int, seconds: float, places: np.ndarray) -> None:
        while self._kept and self._kept[-1][0] >= tick:
            self._kept.pop()
        if len(places):
            self._kept.append((tick, seconds, places[:: len(places) // MOST_FLASHES + 1].copy()))

    def at(self, seconds: float) -> list[tuple[int, float, np.ndarray]]:
        """Each tick's places, with a strength that falls from 1, to below 0 once they are dark."""
        return [
            (tick, 1 - max(seconds - began, 0) / FLASH_SECONDS, places)
            for tick, began, places in self._kept
        ]
