"""The recent course of each kind's count and each measure, thinned for the live plots."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from sandbox.picture.plots import plot_groups
from sandbox.picture.records import HistogramPlot, KindLegend, LinePlot, ScatterPlot, Series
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

    def plots(
        self, scene: Scene, kinds: list[KindLegend], points: int, ahead: int = 0
    ) -> list[LinePlot | HistogramPlot | ScatterPlot]:
        """Curves of about this many points, which end on now; then histograms and scatters."""
        now, counts = scene.tick + ahead, {kind.name: kind.count for kind in kinds}
        step = min(now, WINDOW) // max(points, 1) + 1
        # The same ticks from frame to frame, or a noisy series would shimmer.
        ticks = range(-(-max(now - WINDOW, 0) // step) * step, now, step)
        readings: list[Reading] = []
        for tick in ticks:
            reading = self._readings.get(tick % KEPT)
            if reading and reading[0] == tick <= scene.tick:
                readings.append(reading)
            elif readings:
                readings.append((tick, {}, {}))
        readings.append((now, {}, {}) if ahead else (now, counts, scene.measures))
        shown = {"count": [*counts][:MOST_SERIES], "measure": [*scene.measures][:MOST_SERIES]}

        def series(source: str, name: str, colour: int) -> Series:
            is_count = source == "count"
            values = [_height((a if is_count else b).get(name)) for _, a, b in readings]
            return Series(name, colour, np.array(values), is_count)

        lines = []
        for title, styles in plot_groups(scene, kinds):
            if curves := [series(*each) for each in styles if each.name in shown[each.source]]:
                lines.append(LinePlot(title, curves, readings[0][0], now))
        return [*lines, *scene.distributions()]
