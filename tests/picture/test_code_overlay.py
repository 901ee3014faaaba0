"""Code over a picture can be read, and its changes can be seen."""

import numpy as np
import pytest
from PIL import Image

from sandbox.picture.pixels.code import FRESH_FOR, CodeOverlay

LONG = "".join(f"x{number} = {number}\n" for number in range(1, 501))


def painted(*texts, seconds=10.0, size=(640, 360), world="black", notes=()):
    """Each is a dict of files or one file's text. All but the first are changes, at 10 s."""
    first, *later = (each if isinstance(each, dict) else {"a.py": each} for each in texts)
    overlay, image = CodeOverlay(), Image.new("RGB", size, world)
    overlay.open(first, None)
    for sources in later:
        overlay.change(sources, 10.0)
    for note in notes:
        overlay.note(note, 10.0)
    overlay.paint_over(image, seconds)
    return np.array(image).astype(int)


def bands(picture):
    """The runs of added and removed lines, from the top, as "+" and "-"."""
    red, green, _ = picture[:, 6].T
    marks = np.select([green > red + 30, red > green + 30], ["+", "-"], "")
    return "".join(mark for at, mark in enumerate(marks) if mark != marks[at - 1])


@pytest.mark.parametrize("numbers", [[1], [250], [500], [3, 250, 498]])
def test_changes_anywhere_in_a_long_file_are_in_sight(numbers):
    after = LONG
    for number in numbers:
        after = after.replace(f"x{number} = ", f"y{number} = ")
    assert bands(painted(LONG, after)) == "-+" * len(numbers)


def test_a_change_too_large_for_the_picture_shows_its_new_lines():
    picture = painted(LONG, LONG.replace("x", "y"))
    assert bands(picture) == "+" and not picture[-40:].any()


def test_changes_at_one_moment_all_show():
    assert bands(painted("a\nb\nc\n", "A\nb\nc\n", "A\nb\nc\nd\n")) == "-++"
    files = {"a.py": LONG, "b.py": "a\nb\n"}
    assert bands(painted(files, {"a.py": LONG + "z\n", "b.py": "a\n"})) == "+-"


def test_marks_and_notes_pass_and_the_new_code_stays():
    late = painted("a\nb\n", "a\nc\n", notes=["bug.TURN = 1"], seconds=10 + FRESH_FOR)
    assert bands(late) == "" and not late[100:].any()
    assert np.array_equal(late[:, 26:], painted("a\nc\n")[:, 26:])


def test_a_slider_takes_one_line():
    moved = painted("", notes=[f"bug.TURN = {value}" for value in range(9)])
    assert np.array_equal(moved, painted("", notes=["bug.TURN = 8"]))
    assert not np.array_equal(moved, painted("", notes=["bug.SIZE = 1", "bug.TURN = 8"]))


@pytest.mark.parametrize(
    "text, shown",
    [
        ("# \x1b[31m\x00\u202e\ud800", r"# \x1b[31m\x00\u202e\ud800"),
        ("if a:\n\tb\t# c", "if a:\n    b   # c"),
        ("# e\u0301", "# é"),
        ("# " + "a" * 10**6, "# " + "a" * 200),
    ],
    ids=["controls", "tabs", "accents", "long"],
)
def test_text_stays_text(text, shown):
    assert np.array_equal(painted(text), painted(shown))


def test_the_files_name_and_letters_beyond_ascii_show():
    pictures = [{"a.py": "λ"}, {"a.py": "Ж"}, {"b.py": "λ"}]
    assert len({painted(each).tobytes() for each in pictures}) == 3
    assert np.array_equal(painted({"/far/a.py": "λ"}), painted(pictures[0]))


def test_it_can_be_read_over_a_white_world():
    line = painted("mmmmmmmmmmmm", world="white", size=(1280, 720))[32:50, 70:150]
    assert np.median(line) < 70 and line.max() > 200


@pytest.mark.parametrize("size", [(16, 16), (16, 900), (900, 16), (4096, 2160)])
def test_it_fits_any_picture(size):
    assert painted(LONG, LONG + "z" * 999, size=size, notes=[">>> " + "a\n" * 99]).any()
