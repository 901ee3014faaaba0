"""Sending each tick's bleeps to the front, which makes the sound."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np

from sandbox.engine import TickReport
from sandbox.live.messages import Bleeps, Message

MOST_BLEEPS = 1024  # of one tick that are sent; the mixer has room for far fewer


class BleepSender:
    def __init__(self, send: Callable[[Message], None]) -> None:
        self.muted = False
        self._send, self._level, self._last = send, 1.0, -np.inf

    @property
    def sounding(self) -> bool:
        return time.monotonic() - self._last < 2

    def ticked(self, report: TickReport, due: float) -> None:
        rows = report.bleeps
        if len(rows) > MOST_BLEEPS:
            same = rows[:, 1].min() == rows[:, 1].max()
            loudest = np.sort(np.argpartition(-rows[:, 1], MOST_BLEEPS)[:MOST_BLEEPS])
            rows = rows[:: len(rows) // MOST_BLEEPS + 1] if same else rows[loudest]
        if len(rows):
            self._last = due
            self._send(Bleeps(due, report.tick, rows, self._level))

    def follow_volume(self, volume: float, tick: int) -> None:
        level = 0.0 if self.muted else min(volume, 1.0)
        if level != self._level:  # what is sounding now must follow
            self._level = level
            self._send(Bleeps(time.monotonic(), tick, np.empty((0, 5)), level))
