"""When each tick is due: on a steady grid, counted in beats and bars."""

from __future__ import annotations

import math
from collections import deque

CATCH_UP = 0.25  # seconds; a world that falls further behind skips the ticks it missed
LONGEST_KEPT = 2.0  # seconds; a longer tick is cut short by a faster rate


class Clock:
    """Times are those of time.monotonic(). Lateness never accumulates, so the beat holds."""

    def __init__(self) -> None:
        self.ticks_per_beat = 4
        self.beats_per_bar = 4
        self.has_tempo = False  # the rate was given in beats
        self._last: float | None = None  # when the last tick was due
        self._rate = 0.0
        self._end: float | None = None  # of the last tick, if no change of rate may move it
        self._recent: deque[float] = deque(maxlen=64)  # when ticks really began

    def rest(self) -> None:
        """The world has paused: its next tick starts a new grid."""
        self._last = self._end = None
        self._recent.clear()

    def due(self, rate: float, now: float) -> float:
        return now if self._last is None else self._end or self._last + 1 / rate

    def keep_length(self, rate: float) -> None:
        """Of the tick just run, as a file of the recording will. A new tempo starts on the next."""
        if self._last is not None and 0 < 1 / rate <= LONGEST_KEPT:
            self._end = self._last + 1 / rate

    def strike(self, rate: float, now: float) -> float:
        """Count a tick that begins now, and give the moment that it stands for."""
        due = self.due(rate, now)
        if (rate != self._rate and self._end is None) or math.isinf(rate):
            due = now  # a faster rate owes nothing for the time spent at a slower one
        elif now - due > CATCH_UP:
            due = now - (now - due) % (1 / rate)
        self._last, self._rate, self._end = due, rate, None
        self._recent.append(now)
        while len(self._recent) > 2 and now - self._recent[0] > 2:
            self._recent.popleft()
        return due

    def achieved(self) -> float:
        """Ticks a second, lately."""
        if len(self._recent) < 2 or self._recent[-1] == self._recent[0]:
            return 0.0
        return (len(self._recent) - 1) / (self._recent[-1] - self._recent[0])

    def on_the_bar(self, tick: int) -> bool:
        return tick % (self.ticks_per_beat * self.beats_per_bar) == 0
