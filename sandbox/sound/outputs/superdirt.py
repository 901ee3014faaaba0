"""Sounds as SuperDirt's events, on the synths that come with it.

None of those is a plain wave as it stands, so each is given the values that make it one, and the
`amp` at which it is as loud as the mixer. benchmarks/superdirt.py checks them by recording.
"""

from __future__ import annotations

import numpy as np

from sandbox.sounds import HIGHEST, MOST_GAIN, Bleep, Sample

Values = dict[str, bool | int | float | str]

_USUAL_AMP = 0.4  # SuperDirt's, by which it multiplies the fourth power of `gain`
_ATTACK = 0.004  # seconds
_OPEN_FILTER: Values = {"pitch1": 10_000, "resonance": 0, "lfo": 0}
_FASTEST_NOISE = 2750  # Hz: supernoise draws 8 values a cycle, and 22,000 a second at most
_OPEN_NOISE = 7000  # Hz, above which the top of the band is that of the synth
_AMPS: dict[str, dict[int, float]] = {  # by pitch, as measured
    "tutorial3": {440: 0.7},
    "superfm": {110: 3.26, 2640: 3.4, 4200: 3.6},
    "supersquare": {110: 0.665, 2640: 0.636, 4200: 0.583, 6300: 0.54},
    "supersaw": {110: 0.452, 880: 0.47, 2640: 0.512, 4200: 0.577, 6300: 0.605, 9000: 0.686},
    "supernoise": {_FASTEST_NOISE: 2.45}
    | {_FASTEST_NOISE + 1: 3.7, 4500: 3.3, _OPEN_NOISE: 3.6}
    | {_OPEN_NOISE + 1: 1.85, 9000: 2.03, 12_000: 2.43, 15_000: 3.17},
}


def event(sound: Bleep | Sample) -> Values:
    """The pairs of a /dirt/play message."""
    # Orbits count from 0, and SuperDirt itself wraps one that it lacks.
    place = {"pan": (sound.pan + 1) / 2, "orbit": (sound.channel or 1) - 1}
    if isinstance(sound, Bleep):
        return _bleep(sound) | place
    values = {"n": sound.n, "speed": sound.speed, "gain": sound.gain} | place | sound.more
    if "delayAmp" in values:  # SuperDirt reads it from `delay`, a name that `me.play` has taken
        values["delay"] = values["delayAmp"]
    level = sound.amp / min(sound.gain, MOST_GAIN)
    if level != 1 and not isinstance(amp := values.get("amp", _USUAL_AMP), str):
        values["amp"] = amp * level
    return {"s": sound.name} | {key: value for key, value in values.items() if key != "s"}


def _bleep(bleep: Bleep) -> Values:
    synth, half = _synth(bleep.wave, bleep.freq), bleep.length / 2
    amps = _AMPS[str(synth["s"])]
    return synth | {
        "freq": bleep.freq,
        "gain": bleep.amp**0.25,
        "amp": float(np.interp(bleep.freq, list(amps), list(amps.values()))),
        "sustain": bleep.length,
        "attack": _ATTACK,
        "hold": half - _ATTACK,
        "release": half,
        "curve": 0,
    }


def _synth(wave: str, freq: float) -> Values:
    if wave == "noise":
        return _noise(freq)
    # A wave whose next harmonic is past hearing is a sine, here as in the mixer.
    if wave == "sine" or freq * (2 if wave == "saw" else 3) > HIGHEST:
        return {"s": "tutorial3"}
    if wave == "triangle":
        return _triangle(freq)
    if wave == "square":  # its second oscillator is put in unison
        return {"s": "supersquare", "semitone": 0, **_OPEN_FILTER}
    # Its three saws are put in unison, and its triangle so low that it stands still.
    return {"s": "supersaw", "voice": 0, "semitone": -360, **_OPEN_FILTER}


def _triangle(freq: float) -> Values:
    """superfm's six operators as the first six harmonics."""
    values: Values = {"s": "superfm"}
    for operator, harmonic in enumerate(range(1, 12, 2), 1):
        strength = (-1) ** (harmonic // 2) / harmonic**2
        values |= {
            f"ratio{operator}": harmonic,
            f"amp{operator}": strength if freq * harmonic <= HIGHEST else 0.0,
            f"detune{operator}": 0,
            f"egrate{operator}1": 100,
        }
    return values


def _noise(freq: float) -> Values:
    """A band about two octaves wide, cut out by SuperDirt's filters."""
    white = int(freq > _FASTEST_NOISE)
    low = min(freq * 0.74, 11_000.0)
    values: Values = {"s": "supernoise", "voice": white, "pitch1": 10_000, "hcutoff": low}
    if freq > _OPEN_NOISE:
        return values
    return values | {"bandf": freq * 1.06, "bandq": 1, "cutoff": freq * 1.5}
