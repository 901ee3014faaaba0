"""Mazes and MovingAI maps."""

import pytest

from sandbox.errors import InputError
from sandbox.formats.maps.reading import read_map

MAZE = "#####\n#S  #\n# #\n#  E#\n#####"
DRAWN = ["#####", "#...#", "#.###", "#...#", "#####"]
TERRAIN = "type octile\nheight 2\nwidth 4\nmap\n.GS@\nOTW.\n"


@pytest.fixture
def read(tmp_path):
    def read(text, walls=None):
        (tmp_path / "maze.txt").write_bytes(text.encode())
        return read_map(tmp_path / "maze.txt", walls)

    return read


def drawn(found):
    return ["".join("#" if wall else "." for wall in row) for row in found.wall.T]


@pytest.mark.parametrize(
    "text",
    [
        MAZE,
        "\ufeff\r\n" + MAZE.replace("\n", "\r\n") + "\r\n\r\n",
        " \n" + MAZE + "\n   \n",
        MAZE.replace("#", "*"),
        MAZE.replace("#", "x"),
        "# My maze\n" + MAZE.replace("#", "X") + "\n# the end\n",
        "#" * 70 + "\n# A banner #\n" + "#" * 70 + "\n\n" + MAZE.replace("#", "*"),
        MAZE.replace("#", "*").replace("\n", "\n# between rows\n", 1),
    ],
)
def test_one_maze_however_it_is_drawn(read, text):
    found = read(text)
    assert drawn(found) == DRAWN
    assert (found.symbols["S"].tolist(), found.symbols["E"].tolist()) == ([[1, 1]], [[3, 3]])
    assert found.symbols[" "].tolist() == [[2, 1], [3, 1], [1, 2], [1, 3], [2, 3]]


@pytest.mark.parametrize("strays", [" ", "\t", "    "])
@pytest.mark.parametrize("middle", ["#...#", "#... ", "....#"])
def test_spaces_beyond_the_border_are_not_cells(read, strays, middle):
    rows = ["#####", middle, "#####"]
    expected = [row.replace(" ", ".") for row in rows]
    assert drawn(read("".join(f"{row}{strays}\n" for row in rows))) == expected
    assert drawn(read(f"#####{strays}\n{middle}\n#####")) == expected


def test_trailing_spaces_are_open_within_the_drawing_or_without_a_border(read):
    assert drawn(read("#####\n#  \n#####")) == ["#####", "#..##", "#####"]
    assert drawn(read(" # \n # \nR  ")) == [".#.", ".#.", "..."]


def test_the_other_wall_characters_can_be_markers(read):
    found = read("#####\nX***#\n#***#\n#####")
    assert drawn(found) == ["#####", "....#", "#...#", "#####"]
    assert len(found.symbols["*"]) == 6
    assert read("XXXX\nX#*X\nXXXX").symbols.keys() == {"#", "*"}


def test_a_maze_needs_no_border_and_no_walls(read):
    assert drawn(read("R.#.\n#..!")) == ["..#.", "#..."]
    assert drawn(read("# a corridor\nR..$!")) == ["....."]
    assert drawn(read("..\n\n.")) == ["..", "##", ".#"]


def test_doubt_is_refused_and_the_walls_key_settles_it(read):
    with pytest.raises(InputError, match="walls key") as refusal:
        read("..#.\n.*..")
    assert refusal.value.line == 1
    assert drawn(read("..#.\n.*..", "*")) == ["....", ".#.."]


@pytest.mark.parametrize(
    "text, walls, expected",
    [
        ("+--+\n|  |\n+--+", "+-|", ["####", "#..#", "####"]),
        ("███\n█é█\n███", "█", ["###", "#.#", "###"]),
    ],
)
def test_any_characters_can_draw_the_outline(read, text, walls, expected):
    assert drawn(read(text)) == drawn(read(text, walls)) == expected


@pytest.mark.parametrize(
    "text",
    [
        TERRAIN,
        TERRAIN.replace("\n", " \r\n").rstrip(),
        "# a note\n\nType Octile\nWidth 4\nHeight\t2\nMap\n.GS@\n\nOTW.\n\n",
    ],
)
def test_movingai_terrain(read, text):
    assert drawn(read(text)) == ["...#", "###."]


@pytest.mark.parametrize(
    "text, line, cause",
    [
        (TERRAIN.replace("OTW.\n", ""), 5, "ends after 1 rows"),
        (TERRAIN + "....\n", 7, "more rows"),
        (TERRAIN.replace("OTW.", "OT"), 6, "has 2 cells"),
        (TERRAIN.replace("G", "?"), 5, "not MovingAI terrain"),
        (TERRAIN.replace("height 2", "height two"), 2, "whole number"),
        (TERRAIN.replace("height 2\n", ""), 3, "no height"),
        (TERRAIN.replace("height 2", "height 99999999999"), 4, "cells at most"),
        ("#" * 100_000 + "\n#" * 100_000, None, "cells at most"),
        ("\n \n", None, "no map"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(read, text, line, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(text)
    assert refusal.value.line == line
