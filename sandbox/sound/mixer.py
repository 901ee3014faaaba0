"""Bleeps to stereo samples, without clicks or clipping. It knows no device and no clock."""

from __future__ import annotations

import numpy as np

from sandbox.sound import waves
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import WAVES, Bleep, Timed

VOICES = 96  # sounding at once; beyond that the oldest fade out
CEILING = 0.9  # of full scale, leaving room for peaks between samples
_LEVEL = 0.7  # of one bleep at amp 1 on one side: under the ceiling, so alone it is not limited
_FADE = 192  # frames (4 ms) for a voice to come in, or to go when it is cut short

_CHUNK = 128  # frames over which the gain moves in a straight line
LOOKAHEAD = 2 * _CHUNK  # the most frames that are mixed beyond those read
_RECOVERY = 10 ** (30 / 20 * _CHUNK / SAMPLE_RATE)  # the gain comes back at 30 dB a second
_VOLUME_STEP = 1 / 8  # a chunk, so muting takes about 20 ms
_MOST_CHUNKS = 4  # mixed in one go, to keep voices × frames in the processor's cache
_PHASE_BITS = 24  # of a table position that lie after the point

_VOICE = np.dtype(
    [
        ("start", np.int64),  # frames
        ("end", np.int64),
        ("cut", np.int64),  # silent from here: `end`, or sooner if a newer voice took its place
        ("first", np.int64),  # its loop in the wave table
        ("mask", np.int64),
        ("step", np.int64),
        ("gains", np.float32, 2),  # left and right
    ]
)


class Mixer:
    """An endless stereo stream. `add` puts bleeps in its future and `read` takes what is next."""

    def __init__(self) -> None:
        self.volume = 1.0
        self.position = 0  # frames read
        self._table = waves.table()
        self._voices = np.empty(0, _VOICE)  # oldest first
        self._mixed = 0  # frames mixed: too late for a new voice
        self._held = np.empty((0, 2), np.float32)  # mixed, and waiting to see the chunk after it
        self._ready = np.empty((0, 2), np.float32)  # limited, and not yet read
        self._limit = 1.0
        self._volume_now = 1.0

    @property
    def end(self) -> int:
        """The frame from which all is silent, unless more is added."""
        return int(self._voices["cut"].max(initial=self._mixed))

    def add(self, timed: list[Timed], origin: float = 0.0) -> None:
        """Each starts at its time, or as soon after as can be. `origin` is the time of frame 0."""
        bleeps = [
            (at, each.freq, each.amp, each.length, each.pan, WAVES.index(each.wave))
            for at, each in timed
            if isinstance(each, Bleep)
        ]
        if not bleeps:
            return
        at, freq, amp, length, pan, wave = np.array(bleeps).T
        starts = np.maximum(np.rint((at - origin) * SAMPLE_RATE), self._mixed)
        first, size, step = waves.locate(wave.astype(int), freq)
        angle = (pan + 1) * (np.pi / 4)  # equal power wherever it stands
        new, start = np.empty(len(bleeps), _VOICE), starts[-1]
        new["start"] = starts
        new["end"] = new["cut"] = starts + length * SAMPLE_RATE
        new["first"], new["mask"], new["step"] = first, size - 1, step * (1 << _PHASE_BITS)
        new["gains"] = (_LEVEL * amp * (np.cos(angle), np.sin(angle))).T
        voices = np.concatenate([self._voices, new])
        lasting = np.flatnonzero(voices["cut"] > start + _FADE)
        voices["cut"][lasting[:-VOICES]] = start + _FADE
        self._voices = voices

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

    def _next(self, frames: int) -> np.ndarray:
        self._voices = self._voices[self._voices["cut"] > self._mixed]
        due = self._voices[self._voices["start"] < self._mixed + frames]
        mix = self._mix(due, frames) if len(due) else np.zeros((frames, 2), np.float32)
        self._mixed += frames
        return self._limited(mix)

    def _mix(self, voices: np.ndarray, frames: int) -> np.ndarray:
        """Sum the voices. Arrays here are (voices, frames)."""
        column = voices[:, None]
        age = self._mixed - column["start"]
        entry = age + np.arange(frames)
        entry *= column["step"]
        entry >>= _PHASE_BITS
        entry &= column["mask"]
        entry += column["first"]
        samples = self._table.take(entry)

        # A voice comes in quickly, holds, and dies away over its second half.
        time = np.arange(frames, dtype=np.float32)
        half = (column["end"] - column["start"]) / 2
        level = _line(age, 1 / _FADE, time)
        np.minimum(level, _line(self._mixed - column["end"], -1 / half, time), out=level)
        np.minimum(level, _line(self._mixed - column["cut"], -1 / _FADE, time), out=level)
        level.clip(0, 1, out=level)
        samples *= level * level * (3 - 2 * level)  # rounded, as even a corner can be heard
        # Not `@`: BLAS would spin a thread on every core, and round as their number dictates.
        return np.einsum("vf,vc->cf", samples, voices["gains"]).T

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


def _line(offset: np.ndarray, slope: np.ndarray | float, time: np.ndarray) -> np.ndarray:
    return (offset.astype(np.float32) + time) * np.float32(slope)
