"""The ticks before an excerpt, which leave sounds ringing in it, or waiting for their delays."""

from __future__ import annotations

from pathlib import Path

from sandbox.api.sound_schedule import Heard, SoundSchedule
from sandbox.sound.mixer import Mixer
from sandbox.sound.samples.library import SampleLibrary
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import Levels


class LeadIn:
    """It takes ticks as a writer does, but mixes none of them."""

    def __init__(self, samples: SampleLibrary) -> None:
        self.schedule, self.mixer = SoundSchedule(), Mixer()
        self.levels: Levels = {}
        self._samples, self._seconds = samples, 0.0

    def take(self, report: Heard, rate: float, folders: list[Path]) -> None:
        if report.levels != self.levels:
            self.levels = report.levels
            self.mixer.set_levels(report.levels, self._seconds)
        timed = self.schedule.of_tick(report, self._seconds, rate)
        self.mixer.add(self._samples.playable(timed, folders))
        self._seconds += 1 / rate
        self.mixer.skip_to(round(self._seconds * SAMPLE_RATE))
