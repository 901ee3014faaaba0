"""A run rendered to a WAV file: 16-bit stereo."""

from __future__ import annotations

import wave
from typing import BinaryIO

import numpy as np

from sandbox.sound.outputs.mixing_writer import MixingWriter
from sandbox.sound.waves import SAMPLE_RATE


class WavWriter(MixingWriter):
    MOST_HOURS = 6  # the format's sizes are 32 bits

    def _begin(self, file: BinaryIO) -> None:
        self._wav = self._draft.enter_context(wave.Wave_write(file))
        self._wav.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))

    def _finish(self, interrupted: bool) -> None:
        self._mix_until(max(round(self.seconds * SAMPLE_RATE), self._mixer.audible_end))

    def _write_samples(self, samples: np.ndarray) -> None:
        self._wav.writeframesraw(np.rint(samples * 32767).astype(np.int16).tobytes())
