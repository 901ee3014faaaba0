"""A tick's bleeps as an array, and which of them are worth sounding."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

# The columns of a bleep: Hz, 0 to 1, seconds, -1 (left) to 1, and an index into WAVES.
FREQ, AMP, LENGTH, PAN, WAVE = range(5)
WAVES = ("sine", "triangle", "square", "saw", "noise")

LOWEST, HIGHEST = 8.0, 20_000.0  # Hz
SHORTEST, LONGEST = 0.01, 30.0  # seconds
MOST_TOGETHER = 32  # bleeps that may start together
MOMENT = 0.01  # seconds within which bleeps count as starting together

_GOLDEN_RATIO = (5**0.5 - 1) / 2


def loudest(bleeps: ArrayLike, limit: int) -> np.ndarray:
    """A copy of at most `limit` audible bleeps, in their order, with every column in range."""
    rows = np.asarray(bleeps, dtype=float).reshape(-1, 5)
    in_range = (rows[:, FREQ] >= LOWEST) & (rows[:, FREQ] <= HIGHEST)
    rows = rows[in_range & (rows[:, AMP] > 0) & (rows[:, LENGTH] > 0)]  # NaN fails each test
    if len(rows) > limit:
        # Ties are spread over the crowd: the lowest ids alone may all stand on one side.
        tie_break = np.arange(len(rows)) * _GOLDEN_RATIO % 1 * 1e-9
        loudness = np.minimum(rows[:, AMP], 1) + tie_break
        rows = rows[np.sort(np.argpartition(-loudness, limit)[:limit])]
    rows[np.isnan(rows)] = 0
    return rows.clip((LOWEST, 0, SHORTEST, -1, 0), (HIGHEST, 1, LONGEST, 1, len(WAVES) - 1))


class BleepLimit:
    """Admits MOST_TOGETHER bleeps each MOMENT, however crowded or fast the world is."""

    def __init__(self) -> None:
        self._moment_began = -np.inf
        self._room = 0

    def admit(self, bleeps: ArrayLike, at: float) -> np.ndarray:
        if abs(at - self._moment_began) > MOMENT * 0.999:  # ticks a MOMENT apart, but for rounding
            self._moment_began, self._room = at, MOST_TOGETHER
        if not self._room:
            return np.empty((0, 5))
        admitted = loudest(bleeps, self._room)
        self._room -= len(admitted)
        return admitted
