"""The recent course of each kind's count and each measure, thinned for the live plots."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sandbox.picture.records import KindLegend
from sandbox.picture.scene import Reading, Scene

WINDOW = 2000  # ticks in a plot
KEPT = 10_000
MOST_SERIES = 32  # of counts, and of measures


def _height(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else math.nan


class PlotHistory:
    """The engine forgets its later readings on going back; a scrubbed timeline returns to them."""

    def __init__(self, scene: Scene) -> None:
        self._readings: dict[int, Reading] = {each[0] % KEPT: each for each in scene.readings}

    def record(self, scene: Scene) -> None:
        if readings := scene.readings:
            self._readings[readings[-1][0] % KEPT] = readings[-1]

    def plot(
        self, scene: Scene, legend: list[KindLegend], points: int
    ) -> tuple[np.ndarray, list[list[str]], list[int]]:
        """A `Picture`'s plot of about this many points, ending on now; its names; its ticks."""
        now, counts = scene.tick, {kind.name: kind.count for kind in legend}
        step = min(now, WINDOW) // max(points, 1) + 1
        # The same ticks from frame to frame, or a noisy series would shimmer.
        ticks = range(-(-max(now - WINDOW, 0) // step) * step, now, step)
        readings: list[Reading] = []
        for tick in ticks:
            reading = self._readings.get(tick % KEPT)
            if reading and reading[0] == tick:
                readings.append(reading)
            elif readings:
                readings.append((tick, {}, {}))
        readings.append((now, counts, scene.measures))
        kinds, measures = list(counts)[:MOST_SERIES], list(scene.measures)[:MOST_SERIES]
        rows = [[_height(then.get(name)) for _, then, _ in readings] for name in kinds]
        rows += [[_height(then.get(name)) for _, _, then in readings] for name in measures]
        names = [["count", name] for name in kinds] + [["measure", name] for name in measures]
        return np.array(rows, float).reshape(len(rows), len(readings)), names, [readings[0][0], now]
