"""Notes and scales, against a piano tuner's table."""

import math

import pytest

from sandbox.sound.notes import nearest_note, note, scale


@pytest.mark.parametrize(
    ("pitch", "hertz"),
    [
        (69, 440.0),
        (60, 261.63),
        (60.5, 269.29),
        ("A0", 27.5),
        ("C4", 261.63),
        ("c4", 261.63),
        ("C", 261.63),
        ("F#3", 185.0),
        ("Gb3", 185.0),
        ("Bb2", 116.54),
        ("bb2", 116.54),
        ("b", 493.88),
        ("B#3", 261.63),
        ("C8", 4186.01),
    ],
)
def test_a_note_has_its_frequency(pitch, hertz):
    assert note(pitch) == pytest.approx(hertz, abs=0.005)


@pytest.mark.parametrize(
    ("name", "root", "notes"),
    [
        ("major", "D4", "D4 E4 F#4 G4 A4 B4 C#5 D5"),
        ("minor", "A3", "A3 B3 C4 D4 E4 F4 G4 A4"),
        ("harmonic minor", "A3", "A3 B3 C4 D4 E4 F4 G#4 A4"),
        ("melodic minor", "A3", "A3 B3 C4 D4 E4 F#4 G#4 A4"),
        ("dorian", "D4", "D4 E4 F4 G4 A4 B4 C5 D5"),
        ("phrygian", "E4", "E4 F4 G4 A4 B4 C5 D5 E5"),
        ("lydian", "F4", "F4 G4 A4 B4 C5 D5 E5 F5"),
        ("mixolydian", "G3", "G3 A3 B3 C4 D4 E4 F4 G4"),
        ("locrian", "B3", "B3 C4 D4 E4 F4 G4 A4 B4"),
        ("pentatonic", 60, "C4 D4 E4 G4 A4 C5 D5"),
        ("minor pentatonic", "A3", "A3 C4 D4 E4 G4 A4"),
        ("blues", "C4", "C4 Eb4 F4 Gb4 G4 Bb4 C5"),
        ("whole tone", "C4", "C4 D4 E4 F#4 G#4 A#4 C5"),
        ("chromatic", "A3", "A3 Bb3 B3 C4 C#4 D4 Eb4 E4 F4 F#4 G4 G#4 A4"),
    ],
)
def test_a_scale_has_its_notes(name, root, notes):
    expected = [note(each) for each in notes.split()]
    assert [scale(degree, name, root) for degree in range(len(expected))] == expected


def test_degrees_run_below_the_root_and_round_down():
    assert [scale(-1), scale(-7), scale(1.9), scale(-0.5)] == [
        note(name) for name in ("B3", "C3", "D4", "B3")
    ]


@pytest.mark.parametrize("name", ["major", "pentatonic", "blues"])
def test_the_nearest_note_is_the_best_of_all_the_degrees(name):
    every = [scale(degree, name, "F#3") for degree in range(-40, 70)]
    for freq in range(21, 9000, 37):
        best = min(every, key=lambda each: round(abs(math.log(each / freq)), 9))
        assert nearest_note(freq, name, "F#3") == best


def test_a_black_key_goes_down_to_a_white_one_in_every_octave():
    black = [number for number in range(128) if number % 12 in (1, 3, 6, 8, 10)]
    assert [nearest_note(note(key)) for key in black] == [note(key - 1) for key in black]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: note("H4"), "'H4' is not a note; write one like 'C4'"),
        (lambda: scale(0, root=""), "'' is not a note"),
        (lambda: scale(0, "pentatonik"), "no scale 'pentatonik'; the scales are major, .*blues"),
        (lambda: nearest_note(0), "above 0 Hz"),
        (lambda: nearest_note(math.nan), "above 0 Hz"),
    ],
)
def test_a_mistake_is_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
