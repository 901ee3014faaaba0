"""Sounds to a stereo stream, without clicks or clipping. It knows no device, file or clock."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from sandbox.sound import waves
from sandbox.sound.voices import (
    FADE,
    GLIDE,
    VOICE,
    Playable,
    levels_at,
    silent_from,
    sound_of,
    voices_of,
)
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import Levels

VOICES = 96  # sounding at once; beyond that the oldest fade out
CEILING = 0.9  # of full scale, leaving room for peaks between samples
_NEVER = 1 << 62  # a frame
_LOOP = 2 * SAMPLE_RATE  # frames from which a sample's keeping time matters more than its start

_CHUNK = 128  # frames over which the gain moves in a straight line
LOOKAHEAD = 2 * _CHUNK  # the most frames that are mixed beyond those read
_RECOVERY = 10 ** (30 / 20 * _CHUNK / SAMPLE_RATE)  # the gain comes back at 30 dB a second
_VOLUME_STEP = 1 / 8  # a chunk, so muting takes about 20 ms
_MOST_CHUNKS = 8  # mixed in one go, to keep voices × frames in the processor's cache


class Mixer:
    """An endless stereo stream. `add` puts sounds in its future and `read` takes what is next.

    Times are in seconds, and `origin` is the time of frame 0.
    """

    def __init__(self) -> None:
        self.volume = 1.0
        self.position = 0  # frames read
        waves.table()  # now, and not when the first bleep is due
        self._voices = np.empty(0, VOICE)  # oldest first
        self._levels: Levels = {}
        self._changes: deque[tuple[int, Levels]] = deque()  # to come, with their frames
        self._mixed = 0  # frames mixed: too late for a new voice
        self._held = np.empty((0, 2), np.float32)  # mixed, and waiting to see the chunk after it
        self._ready = np.empty((0, 2), np.float32)  # limited, and not yet read
        self._limit = 1.0
        self._volume_now = 1.0

    @property
    def end(self) -> int:
        """The frame by which every voice has ended, muted or not."""
        return int(silent_from(self._voices).max(initial=self._mixed))

    @property
    def audible_end(self) -> int:
        """The frame from which all is silent, unless a sound is added or a level changed."""
        changed, levels = self._changes[-1] if self._changes else (0, self._levels)
        voices = self._voices
        muted_from = np.maximum(voices["changed"], changed) + GLIDE
        ends = np.minimum(silent_from(voices), np.where(_of(voices, levels), _NEVER, muted_from))
        return int(ends.max(initial=self._mixed))

    def add(self, playable: list[Playable], origin: float = 0.0, part_way: bool = False) -> None:
        """One that is late starts as soon as can be.

        With `part_way`, and for a long sample, it comes in where it would have got to by then.
        """
        if not playable:
            return
        new = voices_of(playable)
        due = np.rint((np.array([each[0] for each in playable]) - origin) * SAMPLE_RATE)
        keeps_time = part_way | ((new["channels"] > 0) & (new["end"] >= _LOOP))
        new["start"] = np.where(keeps_time, due, np.maximum(due, self._mixed))
        new["since"] += new["start"]
        new["end"] += new["start"]
        new["cut"] = _NEVER
        new["level"] = new["old_level"] = _of(new, self._levels)
        voices = np.concatenate([self._voices, _brought_in(new, self._mixed)])
        if len(voices) > VOICES:
            voices = voices[np.argsort(voices["start"], kind="stable")]
            _cut_the_oldest(voices, max(new["start"].min(), self._mixed))
        self._voices = voices

    def set_levels(self, levels: Levels, at: float, origin: float = 0.0) -> None:
        """Voices that are ringing then glide to their new levels. Later ones start at them."""
        frame = round((at - origin) * SAMPLE_RATE)
        self._changes.append((max(frame, self._changes[-1][0] if self._changes else 0), levels))

    def read(self, frames: int) -> np.ndarray:
        """The next frames, as float32 (frames, 2) within ±CEILING."""
        parts = [self._ready]
        missing = frames - len(self._ready)
        while missing > 0:
            parts.append(self._next(min(-(-missing // _CHUNK), _MOST_CHUNKS) * _CHUNK))
            missing -= len(parts[-1])
        samples = np.concatenate(parts)
        self._ready = samples[frames:]
        self.position += frames
        return samples[:frames]

    def skip_to(self, frame: int) -> None:
        """In place of reading, for a mixer that is only to be `continued`."""
        for _ in self._stretches(frame):
            pass

    def continued(self) -> Mixer:
        """One whose frame 0 is where this has come to. What is ringing fades in there."""
        mixer, voices = Mixer(), self._voices.copy()
        for field in ("start", "since", "end", "cut", "changed"):
            voices[field] -= self._mixed
        mixer._voices, mixer._levels = _brought_in(voices, 0), self._levels
        return mixer

    def _next(self, frames: int) -> np.ndarray:
        parts = [
            sound_of(self._voices[self._voices["since"] < until], self._mixed, until - self._mixed)
            for until in self._stretches(self._mixed + frames)
        ]
        return self._limited(np.concatenate(parts))

    def _stretches(self, end: int) -> Iterator[int]:
        """Move on to a frame, yielding the end of each stretch in which no level is changed."""
        if (ended := silent_from(self._voices) <= self._mixed).any():
            self._voices = self._voices[~ended]
        while self._mixed < end:
            while self._changes and self._changes[0][0] <= self._mixed:
                self._take_levels(self._changes.popleft()[1])
            until = min(end, self._changes[0][0]) if self._changes else end
            yield until
            self._mixed = until

    def _take_levels(self, levels: Levels) -> None:
        self._levels, voices = levels, self._voices
        new = _of(voices, levels)
        old = np.where(voices["start"] < self._mixed, levels_at(voices, self._mixed), new)
        rows = new != voices["level"]
        voices["old_level"][rows], voices["level"][rows] = old[rows], new[rows]
        voices["changed"][rows] = self._mixed

    def _limited(self, mix: np.ndarray) -> np.ndarray:
        """Turn the mix down just before it would pass the ceiling. It comes out a chunk late."""
        samples = np.concatenate([self._held, mix])
        peaks = np.abs(samples).reshape(-1, 2 * _CHUNK).max(axis=1).tolist()
        allowed = [CEILING / max(peak, CEILING) for peak in peaks]
        if not len(self._held):
            self._limit, self._volume_now = allowed[0], self.volume
        # The gain where two chunks meet suits both, so every gain between two such points does.
        gains = [self._limit * self._volume_now]
        for before, after in zip(allowed, allowed[1:], strict=False):
            self._limit = min(before, after, self._limit * _RECOVERY)
            change = self.volume - self._volume_now
            self._volume_now += min(max(change, -_VOLUME_STEP), _VOLUME_STEP)
            gains.append(self._limit * self._volume_now)
        samples, self._held = samples[:-_CHUNK], samples[-_CHUNK:]
        if any(peaks):
            samples *= np.interp(np.arange(len(samples)) / _CHUNK, range(len(gains)), gains)[
                :, None
            ]
        return samples


def _of(voices: np.ndarray, levels: Levels) -> np.ndarray:
    return np.array([levels.get(kind, 1.0) for kind in voices["kind"]], np.float32)


def _brought_in(voices: np.ndarray, frame: int) -> np.ndarray:
    """Those that last until the frame. Any that began before it fade in from there."""
    late = voices["start"] < frame
    voices["since"][late], voices["rise"][late] = frame, FADE
    return voices[silent_from(voices) > frame]


def _cut_the_oldest(voices: np.ndarray, earliest: int) -> None:
    starts = np.maximum(voices["start"], earliest)
    for start in sorted(set(starts[VOICES:].tolist())):
        lasting = np.flatnonzero((starts <= start) & (silent_from(voices) > start + FADE))
        voices["cut"][lasting[:-VOICES]] = start + FADE
