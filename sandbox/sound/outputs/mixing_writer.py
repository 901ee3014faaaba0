"""What a WAV file and a video share: a run's sounds, through the mixer that feeds the speakers."""

from __future__ import annotations

import sys
from abc import abstractmethod
from functools import cached_property

import numpy as np

from sandbox.sound.mixer import LOOKAHEAD, Mixer
from sandbox.sound.outputs.file_writer import Writer
from sandbox.sound.outputs.lead_in import LeadIn
from sandbox.sound.samples.library import SampleLibrary
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import Levels, Timed


def library_for_files() -> SampleLibrary:
    """What a headless run writes to stderr reaches its user as a notice."""
    return SampleLibrary(lambda text: print(text, file=sys.stderr, flush=True))


class MixingWriter(Writer):
    @cached_property
    def samples(self) -> SampleLibrary:
        """Writers of the same run are given one to share."""
        return library_for_files()

    @cached_property
    def _mixer(self) -> Mixer:
        return Mixer()

    def carry_on_from(self, lead_in: LeadIn) -> None:
        super().carry_on_from(lead_in)
        self._mixer = lead_in.mixer.continued()
        self.sounds += self._mixer.audible_end > 0

    @abstractmethod
    def _write_samples(self, samples: np.ndarray) -> None:
        """The next of them, as float32 (frames, 2)."""

    def _add(self, timed: list[Timed]) -> None:
        self._mix_before(timed[0][0])
        self._mixer.add(self.samples.playable(timed, self.folders))

    def _change_levels(self, levels: Levels, at: float) -> None:
        self._mix_before(at)
        self._mixer.set_levels(levels, at)

    def _mix_before(self, seconds: float) -> None:
        """As far as still lets a sound begin at that time."""
        self._mix_until(round(seconds * SAMPLE_RATE) - LOOKAHEAD)

    def _mix_until(self, frame: int) -> None:
        while (frames := min(frame - self._mixer.position, SAMPLE_RATE)) > 0:
            self._write_samples(self._mixer.read(frames))
