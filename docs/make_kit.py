"""Synthesises the bundled drum kit: python docs/make_kit.py [FOLDER]"""

import sys
import wave
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "behaviours" / "samples"
RATE = 48_000
PEAK = 0.95


def clock(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def decay(t, seconds, start=0.0):
    """Silent until `start`, then falling by a factor of e every `seconds`."""
    return (t >= start) * np.exp(-np.abs(t - start) / seconds)


def band(sound, low, high):
    """Two-pole filters at each end. They are causal, so nothing sounds ahead of an attack."""
    s = 1j * np.fft.rfftfreq(2 * len(sound), 1 / RATE)
    high_pass = s**2 / (s**2 + 2**0.5 * low * s + low**2)
    low_pass = high**2 / (s**2 + 2**0.5 * high * s + high**2)
    return np.fft.irfft(np.fft.rfft(sound, 2 * len(sound)) * high_pass * low_pass)[: len(sound)]


def noise(t, low, high, seed):
    # RandomState, since numpy promises never to change its numbers.
    hiss = band(np.random.RandomState(seed).uniform(-1, 1, len(t)), low, high)
    return hiss / hiss.std()


def skin(t, freq, bend, seconds):
    """A sine that starts `bend` times too high and settles, as a struck drum's pitch does."""
    return np.sin(2 * np.pi * freq * (t + (bend - 1) * seconds * (1 - np.exp(-t / seconds))))


def metal(t, low, high, ring, seed):
    """Many partials at unrelated pitches. The higher ones die sooner."""
    random = np.random.RandomState(seed)
    freqs = low * (high / low) ** random.uniform(0, 1, 160)
    phases = random.uniform(0, 2 * np.pi, len(freqs))
    partials = (
        np.sin(2 * np.pi * freq * t + phase) * decay(t, ring * (low / freq) ** 0.25)
        for freq, phase in zip(freqs, phases, strict=True)
    )
    return sum(partials) / (len(freqs) / 2) ** 0.5


def kick(seconds, freq, bend, drive, click):
    t = clock(seconds)
    body = skin(t, freq, bend, 0.018) * decay(t, seconds / 4.5)
    # Saturation adds the harmonics by which small speakers suggest the bass.
    return np.tanh(drive * body) + click * noise(t, 1200, 5000, 1) * decay(t, 0.003)


def snare(seconds, freq, wires, seed):
    t = clock(seconds)
    head = skin(t, freq, 1.5, 0.008) * decay(t, 0.035)
    overtone = skin(t, freq * 1.78, 1.3, 0.008) * decay(t, 0.022)
    rattle = noise(t, 1400, 8500, seed) * decay(t, seconds / 5)
    return np.tanh(1.3 * (head + 0.5 * overtone + wires * rattle))


def hat(seconds, low, seed):
    t = clock(seconds)
    ring = seconds / 4.5
    hiss = 0.6 * noise(t, low, 15_000, seed) * decay(t, ring * 0.8)
    return np.tanh(0.5 * band(metal(t, low * 0.6, 16_000, ring * 1.2, seed) + hiss, low, 16_000))


def clap():
    t = clock(0.28)
    hands = sum(decay(t, 0.0035, start) for start in (0, 0.009, 0.02))
    room = decay(t, 0.012, 0.029) + 0.4 * decay(t, 0.055, 0.029)
    return np.tanh(0.6 * band(noise(t, 850, 2400, 8) * (hands + room), 500, 9000))


def rimshot():
    t = clock(0.07)
    modes = ((470, 0.8, 0.012), (1680, 1.0, 0.008), (2750, 0.4, 0.005))
    wood = sum(amp * np.sin(2 * np.pi * freq * t) * decay(t, ring) for freq, amp, ring in modes)
    return np.tanh(1.4 * wood + 0.4 * noise(t, 2500, 9000, 9) * decay(t, 0.002))


def tom(seconds, freq):
    t = clock(seconds)
    modes = ((1, 1.0, 4.5), (1.59, 0.3, 9), (2.14, 0.15, 14))  # those of a round membrane
    head = sum(
        amp * skin(t, freq * ratio, 1.45, 0.035) * decay(t, seconds / damping)
        for ratio, amp, damping in modes
    )
    return np.tanh(1.2 * head + 0.15 * noise(t, 600, 4000, 10) * decay(t, 0.008))


def crash():
    t = clock(1.3)
    wash = noise(t, 3500, 12_000, 11) * (decay(t, 0.28) + decay(t, 0.02))
    bell = 0.45 * metal(t, 420, 3000, 0.36, 12)
    return np.tanh(0.3 * (metal(t, 2500, 14_000, 0.42, 11) + bell + 0.8 * wash))


def kit():
    """For each file: its sound, the RMS of its loudest 50 ms in dB, and its sample rate."""
    return {
        "bd/0-punchy": (kick(0.32, 52, 4.0, 2.0, 0.16), -4, RATE // 2),
        "bd/1-deep": (kick(0.55, 46, 2.6, 1.4, 0.05), -4, RATE // 2),
        "bd/2-tight": (kick(0.18, 62, 5.0, 3.0, 0.25), -5, RATE // 2),
        "sn/0-crisp": (snare(0.22, 185, 0.5, 2), -9, RATE),
        "sn/1-fat": (snare(0.26, 155, 0.33, 3), -8, RATE),
        "sn/2-tight": (snare(0.13, 235, 0.6, 4), -11, RATE),
        "hh/0-closed": (hat(0.08, 7000, 5), -19, RATE),
        "hh/1-tick": (hat(0.045, 8500, 6), -22, RATE),
        "hh/2-loose": (hat(0.14, 6000, 7), -18, RATE),
        "ho/0-open": (hat(0.42, 6500, 5), -18, RATE),
        "cp/0-clap": (clap(), -12, RATE),
        "rs/0-rimshot": (rimshot(), -13, RATE),
        "lt/0-low": (tom(0.42, 82.4), -7, RATE // 2),
        "mt/0-middle": (tom(0.34, 110), -8, RATE // 2),
        "ht/0-high": (tom(0.28, 146.8), -8.5, RATE // 2),
        "cr/0-crash": (crash(), -15, RATE),
    }


def finished(sound, decibels, rate):
    t = np.arange(len(sound)) / RATE
    # From and to zero, in 0.2 ms and over the last quarter, so that neither end clicks.
    sound = sound * np.minimum(t / 0.0002, 1) * np.minimum(4 * (1 - t / t[-1]), 1)
    if rate != RATE:
        frames = len(sound) * rate // RATE
        padded = np.fft.rfft(sound, 2 * len(sound))  # or the attack would wrap round to the tail
        sound = np.fft.irfft(padded[: frames + 1])[:frames]
    window = rate // 20
    loudest = np.convolve(sound**2, np.ones(window) / window).max() ** 0.5
    return sound * min(10 ** (decibels / 20) / loudest, PEAK / np.abs(sound).max())


def main(folder):
    for name, (sound, decibels, rate) in kit().items():
        path = folder / f"{name}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(np.rint(finished(sound, decibels, rate) * 32767).astype(np.int16))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else FOLDER)
