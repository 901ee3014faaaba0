"""Making bleeps for the sound tests, and measuring what came out."""

import time
import wave
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sandbox.live.messages import Sounds
from sandbox.sounds import WAVES, Bleep, Sample

RATE = 48_000
SINE, TRIANGLE, SQUARE, SAW, NOISE = WAVES


def bleep(freq=440.0, amp=0.5, length=0.1, pan=0.0, wave=SINE, **more):
    return Bleep(float(freq), float(length), wave, amp=float(amp), pan=float(pan), **more)


def tick(*sounds, number=0, levels=None):
    """A report. Only delays of a tick or more need its number."""
    return SimpleNamespace(tick=number, sounds=list(sounds), levels=levels or {})


def at(seconds, *sounds):
    return [(seconds, sound) for sound in sounds]


def message(seconds, *sounds, volume=1.0, **more):
    """As a live world sends them."""
    return Sounds(seconds, 0, at(seconds, *sounds), volume, **more)


def read_wav(path):
    """Samples from -1 to 1, as (frames, 2)."""
    with wave.open(str(path)) as file:
        assert (file.getnchannels(), file.getsampwidth(), file.getframerate()) == (2, 2, RATE)
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16).reshape(-1, 2)
        assert path.stat().st_size == 44 + 4 * file.getnframes()
    return samples / 32768


def spectrum(channel):
    """The frequency of each bin and the power in it."""
    size = max(len(channel), RATE)
    power = np.abs(np.fft.rfft(channel * np.hanning(len(channel)), size)) ** 2
    return np.fft.rfftfreq(size, 1 / RATE), power


def pitch(channel):
    freqs, power = spectrum(channel)
    return freqs[power.argmax()]


def share(channel, low, high):
    """The part of the power that lies between two frequencies."""
    freqs, power = spectrum(channel)
    return power[(freqs >= low) & (freqs <= high)].sum() / power.sum()


def rms(samples):
    return np.sqrt(np.mean(samples**2, axis=0))


def sharpest_corner(samples):
    """The largest second difference: tiny for low sines, and as big as the jump at a click."""
    return np.abs(np.diff(np.pad(samples, ((2, 2), (0, 0))), 2, axis=0)).max()


def onsets(samples):
    """The frames at which sound follows at least 5 ms of silence."""
    loud = np.flatnonzero(np.abs(samples).max(axis=1) > 1e-4)
    return loud[np.diff(loud, prepend=-RATE) > RATE // 200]


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.002)


def sine(freq, seconds=0.25, rate=RATE, amp=0.5):
    return amp * np.sin(2 * np.pi * freq * np.arange(round(seconds * rate)) / rate)


def write_sample(name, values, rate=RATE):
    """A 16-bit WAV file, of frames or of (frames, channels)."""
    path, values = Path(name), np.asarray(values)
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((values.shape[1] if values.ndim > 1 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.rint(values * 32767).astype(np.int16).tobytes())
    return path


def sample(name, n=0, speed=1.0, amp=1.0, **more):
    return Sample(name, n, float(speed), amp=float(amp), **more)
