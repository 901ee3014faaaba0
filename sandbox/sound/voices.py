"""Bleeps and samples as rows of one array, and the sound that such rows make."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

import numpy as np

from sandbox.sound import waves
from sandbox.sound.samples.tables import SampleTable, read_tables
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import WAVES, Bleep, Sample

FADE = 192  # frames (4 ms) for a bleep to come in, and for any voice to go when it is cut short
GLIDE = 960  # frames (20 ms) for a ringing voice to reach a new level
MOST_RINGING = 300  # seconds, for a sample that has been slowed

_LEVEL = 0.7  # of one bleep at amp 1 on one side: under the ceiling, so alone it is not limited
_SAMPLE_FALL = 48  # frames (1 ms), for a file that stops in mid-wave
_TOGETHER = 16  # voices mixed in one go, to stay in the processor's cache
_PHASE_BITS = 24  # of a table position that lie after the point
_ONE = 1 << _PHASE_BITS

Playable = tuple[float, Bleep, None] | tuple[float, Sample, SampleTable]  # first, its second

VOICE = np.dtype(
    [
        ("start", np.int64),  # frames
        ("since", np.int64),  # silent up to here: later than `start`, if it came in part-way
        ("end", np.int64),
        ("cut", np.int64),  # silent from here, if a newer voice took its place
        ("rise", np.float32),  # frames after `since`
        ("fall", np.float32),  # and before `end`
        ("channels", np.int64),  # of its sample; 0 for a bleep
        ("table", object),
        ("first", np.int64),  # a bleep's loop in the wave table, or a sample's position at `start`
        ("mask", np.int64),
        ("step", np.int64),
        ("gains", np.float32, 2),  # left and right
        ("kind", object),
        ("level", np.float32),  # its kind's
        ("old_level", np.float32),
        ("changed", np.int64),  # the frame at which it left the old level
    ]
)


def voices_of(playable: list[Playable]) -> np.ndarray:
    """Each starting at frame 0, at level 1."""
    voices = np.zeros(len(playable), VOICE)
    for i, (_, sound, table) in enumerate(playable):
        if isinstance(sound, Sample) and table:
            voices[["since", "end", "rise", "fall", "channels", "first", "step"]][i] = _reading(
                table, sound.speed
            )
    sounds = [sound for _, sound, _ in playable]
    voices["table"] = [table for _, _, table in playable]
    voices["kind"] = [sound.kind for sound in sounds]
    voices["level"] = voices["old_level"] = 1

    if bleeps := [(s.freq, s.length, WAVES.index(s.wave)) for s in sounds if isinstance(s, Bleep)]:
        rows = voices["channels"] == 0
        freq, length, wave = np.array(bleeps).T
        first, size, step = waves.locate(wave.astype(int), freq)
        voices["first"][rows], voices["mask"][rows] = first, size - 1
        voices["step"][rows], voices["end"][rows] = step * _ONE, length * SAMPLE_RATE
        # A bleep comes in quickly, holds, and dies away over its second half.
        voices["rise"][rows], voices["fall"][rows] = FADE, voices["end"][rows] / 2

    amp, pan = np.array([(sound.amp, sound.pan) for sound in sounds]).T
    angle = (pan + 1) * (np.pi / 4)  # equal power wherever it stands
    sides = np.array([np.cos(angle), np.sin(angle)])
    balance = np.minimum(sides, 0.5**0.5)  # turns down only the far side
    voices["gains"] = (_LEVEL * amp * np.where(voices["channels"] == 2, balance, sides)).T
    return voices


def _reading(table: SampleTable, speed: float) -> tuple[float, ...]:
    frames = max(round(min(table.seconds / abs(speed), MOST_RINGING) * SAMPLE_RATE), 1)
    fall = FADE if frames == MOST_RINGING * SAMPLE_RATE else min(_SAMPLE_FALL, max(frames / 5, 1))
    first = round(table.last * _ONE) if speed < 0 else 0
    step = round(speed * table.rate / SAMPLE_RATE * _ONE)
    return -1, frames, 1, fall, len(table.points), first, step  # its first frame is at full level


def silent_from(voices: np.ndarray) -> np.ndarray:
    return np.minimum(voices["end"], voices["cut"])


def levels_at(voices: np.ndarray, frame: int, time: np.ndarray | float = 0.0) -> np.ndarray:
    """At so many frames after `frame`."""
    done = _rounded(_line(frame - voices["changed"], 1 / GLIDE, time))
    return voices["old_level"] * (1 - done) + voices["level"] * done


def sound_of(voices: np.ndarray, frame: int, frames: int) -> np.ndarray:
    """Their sum, as (frames, 2). Arrays here are (voices, frames), or have channels between."""
    mix = np.zeros((2, frames), np.float32)
    for channels, alike in _groups(voices):
        column = alike[:, None]
        position = frame - column["start"] + np.arange(frames)
        position *= column["step"]
        if channels:
            position += column["first"]
            part = (position.astype(np.int32) & (_ONE - 1)).astype(np.float32) / _ONE
            position >>= _PHASE_BITS
            sound = read_tables(alike["table"].tolist(), position, part)
        else:
            position >>= _PHASE_BITS
            position &= column["mask"]
            position += column["first"]
            sound = waves.table().take(position)[:, None]
        sound *= _envelope(column, frame, frames)[:, None]
        # Not `@`: BLAS would spin a thread on every core, and round as their number dictates.
        mix += np.einsum("vcf,vc->cf", sound, alike["gains"])
    return mix.T


def _groups(voices: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for channels in sorted(set(voices["channels"].tolist())):
        alike = voices[voices["channels"] == channels]
        for first in range(0, len(alike), _TOGETHER):
            yield channels, alike[first : first + _TOGETHER]


def _envelope(column: np.ndarray, frame: int, frames: int) -> np.ndarray:
    time, until = np.arange(frames, dtype=np.float32), frame + frames
    gliding = (column["changed"] + GLIDE > frame) & (column["old_level"] != column["level"])
    level = levels_at(column, frame, time) if gliding.any() else column["level"]
    # Most of the time, most of these are at 1 throughout.
    lines = []
    if (column["since"] + column["rise"] > frame).any():
        lines.append(_line(frame - column["since"], 1 / column["rise"], time))
    if (column["end"] - column["fall"] < until).any():
        lines.append(_line(frame - column["end"], -1 / column["fall"], time))
    if (column["cut"] - FADE < until).any():
        lines.append(_line(frame - column["cut"], -1 / FADE, time))
    return _rounded(reduce(np.minimum, lines)) * level if lines else level


def _line(offset: np.ndarray, slope: np.ndarray | float, time: np.ndarray | float) -> np.ndarray:
    return (offset.astype(np.float32) + time) * np.float32(slope)


def _rounded(line: np.ndarray) -> np.ndarray:
    """Held between 0 and 1, with no corners, as even those can be heard."""
    line.clip(0, 1, out=line)
    return line * line * (3 - 2 * line)
