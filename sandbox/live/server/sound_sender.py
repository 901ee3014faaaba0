"""Sending each tick's sounds to the front, which plays them."""

from __future__ import annotations

import time
from collections.abc import Callable

from sandbox.api.sound_schedule import SoundSchedule
from sandbox.engine import Engine
from sandbox.live.messages import Message, Sounds
from sandbox.sounds import Levels, Sample


class SoundSender:
    def __init__(self, send: Callable[[Message], None]) -> None:
        self.muted = False
        self._send, self._schedule = send, SoundSchedule()
        self._volume, self._last = 1.0, float("-inf")
        self._levels: Levels = {}

    @property
    def sounding(self) -> bool:
        return time.monotonic() - self._last < 2

    def ticked(self, engine: Engine, due: float) -> None:
        report = engine.last_report
        if timed := self._schedule.of_tick(report, due, engine.rate):
            self._last, self._levels = timed[-1][0], report.levels
            samples = any(isinstance(sound, Sample) for _, sound in timed)
            folders = [str(each) for each in engine.behaviours.folders] if samples else None
            self._send(Sounds(due, report.tick, timed, self._volume, self._levels, folders))

    def follow_levels(self, engine: Engine, volume: float) -> None:
        """What is ringing must follow a change at once."""
        now = 0.0 if self.muted else min(volume, 1.0), engine.levels
        if now != (self._volume, self._levels):
            self._volume, self._levels = now
            self._send(Sounds(time.monotonic(), engine.tick, [], *now))
