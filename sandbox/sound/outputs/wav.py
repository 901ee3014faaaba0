"""A run rendered to a WAV file: 16-bit stereo, through the mixer that feeds the speakers."""

from __future__ import annotations

import wave
from typing import BinaryIO

import numpy as np

from sandbox.sound.mixer import LOOKAHEAD, Mixer
from sandbox.sound.outputs.file_writer import Writer
from sandbox.sound.waves import SAMPLE_RATE


class WavWriter(Writer):
    MOST_HOURS = 6  # the format's sizes are 32 bits

    def _begin(self, file: BinaryIO) -> None:
        self._mixer = Mixer()
        self._wav = self._draft.enter_context(wave.Wave_write(file))
        self._wav.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))

    def _add(self, bleeps: np.ndarray, at: float) -> None:
        frame = round(at * SAMPLE_RATE)
        self._write_until(frame - LOOKAHEAD)
        self._mixer.add(bleeps, frame)

    def _finish(self, interrupted: bool) -> None:
        self._write_until(max(round(self.seconds * SAMPLE_RATE), self._mixer.end))

    def _write_until(self, frame: int) -> None:
        while (frames := min(frame - self._mixer.position, SAMPLE_RATE)) > 0:
            samples = np.rint(self._mixer.read(frames) * 32767).astype(np.int16)
            self._wav.writeframesraw(samples.tobytes())
