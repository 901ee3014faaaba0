"""What a WAV file and a video share: a run's bleeps, through the mixer that feeds the speakers."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property

import numpy as np

from sandbox.sound.mixer import LOOKAHEAD, Mixer
from sandbox.sound.outputs.file_writer import Writer
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import Timed


class MixingWriter(Writer):
    @cached_property
    def _mixer(self) -> Mixer:
        return Mixer()

    @abstractmethod
    def _write_samples(self, samples: np.ndarray) -> None:
        """The next of them, as float32 (frames, 2)."""

    def _add(self, timed: list[Timed]) -> None:
        self._mix_before(timed[0][0])
        self._mixer.add(timed)

    def _mix_before(self, seconds: float) -> None:
        """As far as still lets a bleep begin at that time."""
        self._mix_until(round(seconds * SAMPLE_RATE) - LOOKAHEAD)

    def _mix_until(self, frame: int) -> None:
        while (frames := min(frame - self._mixer.position, SAMPLE_RATE)) > 0:
            self._write_samples(self._mixer.read(frames))
