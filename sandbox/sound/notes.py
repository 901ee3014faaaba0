"""Notes and scales as frequencies for `me.bleep`.

The functions keep to the compiler's subset, so names are looked up in tables built at import.
"""

import math
from itertools import accumulate

__all__ = ["nearest_note", "note", "scale"]

_LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_ACCIDENTALS = {"": 0, "#": 1, "b": -1}
_OCTAVES = {"": 4} | {str(octave): octave for octave in range(10)}
_NOTE_NUMBERS = {  # 462 names; the compiler takes a dict of up to 512
    spelling + accidental + digit: 12 * (octave + 1) + semitone + shift
    for letter, semitone in _LETTERS.items()
    for spelling in (letter, letter.lower())
    for accidental, shift in _ACCIDENTALS.items()
    for digit, octave in _OCTAVES.items()
}

# Semitones above the root.
_SCALES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic minor": (0, 2, 3, 5, 7, 9, 11),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
    "pentatonic": (0, 2, 4, 7, 9),
    "minor pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "whole tone": (0, 2, 4, 6, 8, 10),
    "chromatic": tuple(range(12)),
}
# The scales end to end in one tuple, since compiled code cannot pick among tuples of unlike size.
_SEMITONES = tuple(semitone for steps in _SCALES.values() for semitone in steps)
_SIZES = {name: len(steps) for name, steps in _SCALES.items()}
_STARTS = dict(zip(_SIZES, accumulate(_SIZES.values(), initial=0), strict=False))
_SCALE_NAMES = ", ".join(_SCALES)


def note(pitch: float | str) -> float:
    """The frequency in Hz of a MIDI note number (60, 60.5) or a name ("C4", "F#3", "Bb")."""
    return 440.0 * 2.0 ** ((_number(pitch) - 69.0) / 12.0)


def scale(degree: float, name: str = "major", root: float | str = 60) -> float:
    """The frequency in Hz of a degree of a scale: 0 is the root, and it runs on both ways."""
    size = _size(name)
    step = math.floor(degree)
    return note(_number(root) + 12 * (step // size) + _SEMITONES[_STARTS[name] + step % size])


def nearest_note(freq: float, name: str = "major", root: float | str = 60) -> float:
    """The frequency in Hz of the note of a scale closest to `freq`; of two, the lower."""
    if not freq > 0:
        raise ValueError(f"a frequency must be above 0 Hz, not {freq}")
    octaves = math.log2(freq / note(root))
    octave = math.floor(octaves)
    wanted = 12.0 * (octaves - octave)
    nearest = 12  # the root above
    for degree in range(_size(name) - 1, -1, -1):
        semitone = _SEMITONES[_STARTS[name] + degree]
        if wanted < (semitone + nearest) / 2 + 1e-9:  # so that rounding does not settle a tie
            nearest = semitone
    return note(_number(root) + 12 * octave + nearest)


def _number(pitch: float | str) -> float:
    if isinstance(pitch, str):
        if pitch not in _NOTE_NUMBERS:
            raise ValueError(f"{pitch!r} is not a note; write one like 'C4', 'F#3' or 'Bb2'")
        return _NOTE_NUMBERS[pitch] * 1.0
    else:
        return pitch * 1.0


def _size(name: str) -> int:
    if name not in _SIZES:
        raise ValueError(f"there is no scale {name!r}; the scales are {_SCALE_NAMES}")
    return _SIZES[name]
