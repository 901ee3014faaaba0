"""The recent course of each kind's count and each measure, thinned for the live plots."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

WINDOW = 2000  # ticks in a plot
KEPT = 10_000
MOST_SERIES = 32  # of counts, and of measures

Reading = tuple[int, dict[str, int], dict[str, Any]]  # tick, counts, measures


def _height(value: Any) -> float:
    return float(value) if isinstance(value, int | float) and abs(value) < 1e300 else math.nan


class Series:
    """The engine forgets its later readings on going back; a scrubbed timeline returns to them."""

    def __init__(self, engine: Engine) -> None:
        self._readings: dict[int, Reading] = {each[0] % KEPT: each for each in engine.series}

    def record(self, engine: Engine) -> None:
        if engine.series:
            self._readings[engine.series[-1][0] % KEPT] = engine.series[-1]

    def plot(self, engine: Engine, counts: dict[str, int], points: int) -> dict[str, object]:
        """`plot` is (series, about `points`), evenly spaced over `plot_ticks` and ending on now."""
        now = engine.tick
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
        readings.append((now, counts, engine.measures))
        kinds, measures = list(counts)[:MOST_SERIES], list(engine.measures)[:MOST_SERIES]
        rows = [[_height(then.get(name)) for _, then, _ in readings] for name in kinds]
        rows += [[_height(then.get(name)) for _, _, then in readings] for name in measures]
        return {
            "plot": np.array(rows, float).reshape(len(rows), len(readings)),
            "plot_names": [["count", name] for name in kinds] + [["measure", n] for n in measures],
            "plot_ticks": [readings[0][0], now],
        }
