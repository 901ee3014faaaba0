"""Sounds as MIDI messages, for a file or a port."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from sandbox.sounds import CHANNELS, WAVES, Bleep, Sample

_NOTE_OFF, _NOTE_ON, _CONTROL, _PROGRAM = 0x80, 0x90, 0xB0, 0xC0
_PAN, _ALL_NOTES_OFF = 10, 123

# Channels and programs count from 0 here, and from 1 for musicians.
_DRUM_CHANNEL = 9
_DRUM_LENGTH = 0.1  # seconds
# General MIDI's ocarina, flute, square lead, sawtooth lead and breath noise.
_PROGRAMS = {"sine": 79, "triangle": 73, "square": 80, "saw": 81, "noise": 121}
_DRUM_NAMES = {
    36: "bd kick bassdrum",
    37: "rs rim rimshot",
    38: "sn sd snare",
    39: "cp clap",
    42: "hh hc ch hat hihat",
    45: "lt lowtom",
    46: "oh ho openhat",
    47: "mt tom midtom",
    49: "cr cc crash",
    50: "ht hightom",
    51: "rd ride",
    54: "tb tambourine",
    56: "cb cowbell",
    70: "sh shaker",
}
_DRUM_KEYS = {name: key for key, names in _DRUM_NAMES.items() for name in names.split()}

TimedMessage = tuple[float, bytes]  # seconds, and one message


class MidiNote(NamedTuple):
    channel: int
    key: int
    amp: float
    length: float
    pan: float
    program: int | None = None


class MidiChannels:
    """Gives each sound a channel and a key. It knows which are down, so each is let go once.

    For `general_midi`, programs are named and drums keep to their channel. Otherwise there is an
    instrument at the other end, whose patches and channels are its player's to choose.
    """

    def __init__(self, general_midi: bool) -> None:
        self._general_midi = general_midi
        self._of_waves = {wave: channel for channel, wave in enumerate(WAVES)}
        self._of_kinds: set[int] = set()
        self._programs: dict[int, int] = {}
        self._used: set[int] = set()
        self._down: dict[tuple[int, int], float] = {}  # when to let go of each channel and key

    @property
    def next_release(self) -> float:
        return min(self._down.values(), default=math.inf)

    def press(self, sounds: list[Bleep | Sample], at: float) -> list[TimedMessage]:
        """The messages up to and at `at`. Of the sounds that share a key, the loudest plays."""
        self._make_way({sound.channel - 1 for sound in sounds if sound.channel})
        notes: dict[tuple[int, int], MidiNote] = {}
        pans = defaultdict(list)
        for note in filter(None, map(self._note, sounds)):
            rival = notes.setdefault(note[:2], note)
            if (note.amp, note.length) > (rival.amp, rival.length):
                notes[note[:2]] = note
            pans[note.channel].append(note.pan)
        self._used.update(pans)

        for struck_again in notes.keys() & self._down.keys():
            self._down[struck_again] = min(self._down[struck_again], at)
        released = self.release(at)
        messages: list[tuple[int, ...]] = []
        for channel, places in pans.items():  # MIDI pans a channel, not a note
            middle = sum(places) / len(places)
            messages.append((_CONTROL | channel, _PAN, round(63.5 * (middle + 1))))
        for note in sorted(notes.values(), key=lambda note: note.program or 0):
            # A change of program leaves alone the notes that are ringing.
            if note.program is not None and self._programs.get(note.channel) != note.program:
                self._programs[note.channel] = note.program
                messages.append((_PROGRAM | note.channel, note.program))
            velocity = round(127 * math.sqrt(note.amp))  # synthesisers square it
            messages.append((_NOTE_ON | note.channel, note.key, min(max(velocity, 1), 127)))
            self._down[note[:2]] = at + note.length
        return released + [(at, bytes(message)) for message in messages]

    def release(self, until: float = math.inf) -> list[TimedMessage]:
        """Let go of the keys whose time has come, in order."""
        due = sorted((end, note) for note, end in self._down.items() if end <= until)
        for _, note in due:
            del self._down[note]
        return [(end, bytes((_NOTE_OFF | channel, key, 0))) for end, (channel, key) in due]

    def silence(self, at: float) -> list[TimedMessage]:
        """Let go of whatever may be down, on every channel that was used."""
        return [(at, bytes((_CONTROL | each, _ALL_NOTES_OFF, 0))) for each in sorted(self._used)]

    def _make_way(self, channels: set[int]) -> None:
        """Move waves off the channels that kinds have, while there are others to move to."""
        self._of_kinds |= channels
        for wave, channel in self._of_waves.items():
            if channel in channels:
                taken = {_DRUM_CHANNEL, *self._of_kinds, *self._of_waves.values()}
                self._of_waves[wave] = min(set(range(CHANNELS)) - taken, default=channel)

    def _note(self, sound: Bleep | Sample) -> MidiNote | None:
        if isinstance(sound, Sample):
            if (key := _DRUM_KEYS.get(sound.name.lower())) is None:
                return None
            own = None if self._general_midi else sound.channel
            channel = own - 1 if own else _DRUM_CHANNEL
            return MidiNote(channel, key, sound.amp, _DRUM_LENGTH, sound.pan)
        if not 0 <= (key := round(69 + 12 * math.log2(sound.freq / 440))) <= 127:
            return None
        channel = sound.channel - 1 if sound.channel else self._of_waves[sound.wave]
        program = _PROGRAMS[sound.wave] if self._general_midi and channel != _DRUM_CHANNEL else None
        return MidiNote(channel, key, sound.amp, sound.length, sound.pan, program)
