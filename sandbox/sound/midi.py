"""Bleeps as MIDI messages, for a file or a port."""

from __future__ import annotations

import math

from sandbox.sounds import WAVES, Bleep, Sample

_NOTE_OFF, _NOTE_ON, _CONTROL = 0x80, 0x90, 0xB0
_PAN, _ALL_NOTES_OFF = 10, 123

TimedMessage = tuple[float, bytes]  # seconds, and one message

SILENCE = [bytes((_CONTROL | channel, _ALL_NOTES_OFF, 0)) for channel in range(len(WAVES))]


class HeldKeys:
    """One channel for each wave. It knows which keys are down, so each is let go exactly once."""

    def __init__(self) -> None:
        self._down: dict[tuple[int, int], float] = {}  # when to let go of each channel and key

    @property
    def next_release(self) -> float:
        return min(self._down.values(), default=math.inf)

    def press(self, sounds: list[Bleep | Sample], at: float) -> list[TimedMessage]:
        """The messages up to and at `at`. Of the bleeps that share a key, the loudest plays."""
        notes: dict[tuple[int, int], tuple[float, float]] = {}
        pans: dict[int, list[float]] = {}
        for each in (each for each in sounds if isinstance(each, Bleep)):
            amp, length, pan = each.amp, each.length, each.pan
            channel, key = WAVES.index(each.wave), round(69 + 12 * math.log2(each.freq / 440))
            if 0 <= key <= 127:
                notes[channel, key] = max(notes.get((channel, key), (0, 0)), (amp, length))
                pans.setdefault(channel, []).append(pan)

        for struck_again in notes.keys() & self._down.keys():
            self._down[struck_again] = min(self._down[struck_again], at)
        messages = self.release(at)
        for channel, places in pans.items():  # MIDI pans a channel, not a note
            middle = sum(places) / len(places)
            messages.append((at, bytes((_CONTROL | channel, _PAN, round(63.5 * (middle + 1))))))
        for (channel, key), (amp, length) in notes.items():
            velocity = max(1, round(127 * math.sqrt(amp)))  # synthesisers square it
            messages.append((at, bytes((_NOTE_ON | channel, key, velocity))))
            self._down[channel, key] = at + length
        return messages

    def release(self, until: float = math.inf) -> list[TimedMessage]:
        """Let go of the keys whose time has come, in order."""
        due = sorted((end, note) for note, end in self._down.items() if end <= until)
        for _, note in due:
            del self._down[note]
        return [(end, bytes((_NOTE_OFF | channel, key, 0))) for end, (channel, key) in due]
