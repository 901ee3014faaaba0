"""A run written as a Standard MIDI File of one track.

The bytes are laid out here because mido holds a whole file in memory.
"""

from __future__ import annotations

import math
import struct
from itertools import groupby
from operator import itemgetter
from typing import BinaryIO

from sandbox.sound.midi import MidiChannels, TimedMessage
from sandbox.sound.outputs.file_writer import Writer
from sandbox.sounds import Timed, scaled

_PULSES = 960  # to a beat
_SLOWEST_TEMPO = 80  # beats a minute
_SET_TEMPO, _END_OF_TRACK = b"\xff\x51\x03", b"\xff\x2f\x00"


class MidiWriter(Writer):
    MOST_HOURS = 24  # a longer rest would not fit the four bytes of a delta time

    def _begin(self, file: BinaryIO) -> None:
        self._file = file
        self._channels = MidiChannels(general_midi=True)
        self._pulse = 0
        self._beat = 0.5  # seconds, as the format has it until a tempo is given
        self._tempo_began = 0.0, 0  # in seconds, and in pulses
        file.write(struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, _PULSES, b"MTrk", 0))
        self._track_start = file.tell()

    def _change_rate(self, rate: float, at: float) -> None:
        """A beat is a power of two ticks, so that ticks fall on a sequencer's grid."""
        doublings = math.log2(60 * rate / _SLOWEST_TEMPO)
        beat = 60 / (_SLOWEST_TEMPO * 2 ** (doublings % 1))
        tempo = _SET_TEMPO + round(beat * 1e6).to_bytes(3)
        self._write([*self._channels.release(at), (at, tempo)])
        # What rounding to a pulse gained or lost is made up for at the new tempo.
        ahead = (self._pulse - self._pulses_at(at)) * self._beat / _PULSES
        self._tempo_began, self._beat = (at + ahead, self._pulse), beat

    def _pulses_at(self, seconds: float) -> float:
        began, pulses = self._tempo_began
        return pulses + (seconds - began) / self._beat * _PULSES

    def _add(self, timed: list[Timed]) -> None:
        for at, together in groupby(scaled(timed, self._levels), itemgetter(0)):
            self._write(self._channels.press([sound for _, sound in together], at))

    def _finish(self, interrupted: bool) -> None:
        self._write(self._channels.release())
        if interrupted:  # Ctrl-C may have come between letting go of a key and writing that down
            self._write(self._channels.silence(self.seconds))
        self._write([(self.seconds, _END_OF_TRACK)])
        size = self._file.tell() - self._track_start
        self._file.seek(self._track_start - 4)
        self._file.write(size.to_bytes(4))

    def _write(self, messages: list[TimedMessage]) -> None:
        for seconds, message in messages:
            delta = max(round(self._pulses_at(seconds)) - self._pulse, 0)
            self._file.write(_variable_length(delta) + message)
            self._pulse += delta


def _variable_length(number: int) -> bytes:
    """Seven bits to a byte, highest first; the top bit says that more follow."""
    groups = [number & 0x7F]
    while number := number >> 7:
        groups.append(number & 0x7F | 0x80)
    return bytes(reversed(groups))
