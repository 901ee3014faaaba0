"""The waveforms, as one table that voices read at their own speeds."""

from __future__ import annotations

from functools import cache

import numpy as np

from sandbox.sounds import HIGHEST, WAVES

SAMPLE_RATE = 48_000

_CYCLE = 1 << 14  # entries in one cycle: enough to read without interpolating, at about -80 dB
# A wave is stored once for each of these numbers of harmonics. A voice reads the richest version
# whose top harmonic is audible; any above half the sample rate would fold back out of tune.
_HARMONICS = np.array([1, 2, 3, 5, 7, 11, 15, 23, 31, 47, 63, 95, 127, 191, 255])
_NOISE = WAVES.index("noise")
_NOISE_ENTRIES = 1 << 18
_NOISE_CYCLES = 1 << 13  # of the pitch that the noise is centred on


@cache
def table() -> np.ndarray:
    """Every version of every pitched wave, then the noise. Each peaks at 1."""
    parts = [_cycle(wave, count) for wave in WAVES[:_NOISE] for count in _HARMONICS] + [_noise()]
    return np.concatenate([part / np.abs(part).max() for part in parts], dtype=np.float32)


def locate(wave: np.ndarray, freq: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each voice's loop in the table: its first entry, its size, and the entries in a frame."""
    noisy = wave == _NOISE
    version = np.searchsorted(_HARMONICS, HIGHEST / freq, side="right") - 1
    first = (wave * len(_HARMONICS) + np.where(noisy, 0, version)) * _CYCLE
    per_cycle = np.where(noisy, _NOISE_ENTRIES // _NOISE_CYCLES, _CYCLE)
    return first, np.where(noisy, _NOISE_ENTRIES, _CYCLE), per_cycle * freq / SAMPLE_RATE


def _cycle(wave: str, harmonics: int) -> np.ndarray:
    k = np.arange(1, harmonics + 1)
    strengths = {
        "sine": k == 1,
        "triangle": k % 2 * (-1.0) ** (k // 2) / k**2,
        "square": k % 2 / k,
        "saw": 1 / k,
    }[wave]
    return np.fft.irfft(np.append(0, -1j * strengths), _CYCLE)


def _noise() -> np.ndarray:
    """A hiss about two octaves wide, so that a low one is a drum and a high one a cymbal."""
    octaves_off = np.log2(np.arange(1, _NOISE_ENTRIES // 2) / _NOISE_CYCLES)
    phases = np.random.default_rng(0).random(len(octaves_off))
    spectrum = np.exp(-(octaves_off**2) + 2j * np.pi * phases)
    hiss = np.fft.irfft(np.append(0, spectrum), _NOISE_ENTRIES)
    return np.tanh(hiss / (2 * hiss.std()))  # tame the rare peaks, or the rest would be faint
