"""A sample in a form that can be read at any speed, between its entries, without aliasing.

A table holds the points of a cubic B-spline, four to a cycle of its highest pitch. That pitch is
lower in a table for a higher speed, so that nothing passes half the sample rate and folds back.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from sandbox.sound.waves import SAMPLE_RATE

_TOP = SAMPLE_RATE / 2  # Hz, at the usual speed
_LEEWAY = 28_000 / _TOP  # what is sped up to 28 kHz folds back only as far as 20 kHz
_MOST_BANDS = 24
_MARGIN = 128  # entries of silence after the sound, lest its end wrap round to its start


@dataclass(frozen=True, eq=False)
class SampleTable:
    points: np.ndarray  # float32 (channels, entries); the sound begins at entry 1
    rate: float  # entries in a second
    seconds: float
    last: float  # entries from the sound's first frame to its last


def band_for(speed: float) -> int:
    """By how many half octaves a table for this speed has its top lowered."""
    return min(math.ceil(2 * math.log2(max(abs(speed) / _LEEWAY, 1))), _MOST_BANDS)


def make_table(sound: np.ndarray, rate: int, band: int) -> SampleTable:
    channels, frames = sound.shape
    top = min(rate / 2, _TOP / 2 ** (band / 2))
    stretch = 4 * top / rate
    size = _quick_size(frames + _MARGIN / stretch)
    entries = _quick_size(size * stretch)
    bins = np.arange(int(top / rate * size) + 1, dtype=np.float32)
    taper = np.sin(np.pi / 2 * ((1 - bins / bins[-1]) * 10).clip(0, 1)) ** 2  # of the top tenth
    # The spline dulls what it passes through, by the fourth power of a sinc.
    gains = taper / np.sinc(bins / entries) ** 4 * (entries / size)
    points = np.empty((channels, entries), np.float32)
    for row, channel in zip(points, sound, strict=True):
        row[:] = np.roll(np.fft.irfft(np.fft.rfft(channel, size)[: len(bins)] * gains, entries), 1)
    return SampleTable(points, rate * entries / size, frames / rate, (frames - 1) * entries / size)


def read_tables(tables: list[SampleTable], entry: np.ndarray, part: np.ndarray) -> np.ndarray:
    """Tables that have as many channels, each at its row of `entry + part`.

    Gives (tables, channels, frames).
    """
    around = entry[:, None] + np.arange(4)[:, None]
    points = np.empty((len(tables), len(tables[0].points), *around.shape[1:]), np.float32)
    for table, wanted, out in zip(tables, around, points, strict=True):
        table.points.take(wanted, 1, out, "clip")
    weights = np.empty((4, *part.shape), np.float32)
    for outer, inner, x in ((3, 1, part), (0, 2, 1 - part)):
        squared = x * x
        np.multiply(squared, x / 6, out=weights[outer])
        np.add(3 * weights[outer] - squared, 2 / 3, out=weights[inner])
    return np.einsum("vcpf,pvf->vcf", points, weights)


def _quick_size(least: float) -> int:
    """An FFT is quick only if its size has small factors."""
    return min(odd << math.ceil(least / odd - 1).bit_length() for odd in (1, 3, 5, 9, 15))
