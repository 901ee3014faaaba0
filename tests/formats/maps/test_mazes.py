"""One maze, in the forms that people keep it in; and text that is no maze."""

import random
import re
import shlex

import numpy as np
import pytest

import sandbox
from sandbox.errors import InputError
from sandbox.formats.maps.reading import MOST_LINES
from sandbox.formats.presets.reading import parse_settings

WALLED = [
    "#########",
    "#...#...#",
    "###.#.#.#",
    "#...#.#..",
    "#.###.###",
    "#.......#",
    "#########",
]
UNWALLED = [
    "..#.....",
    "#.#.##.#",
    "....#...",
    ".##.#.#.",
    "..#...#.",
]


def carved(seed, width, height):
    """A perfect maze, with a way in and a way out."""
    rng = random.Random(seed)
    cells = [["#"] * (2 * width + 1) for _ in range(2 * height + 1)]
    cells[1][1] = cells[0][1] = cells[-1][-2] = "."
    trail = [(1, 1)]
    while trail:
        x, y = trail[-1]
        ways = [
            (x + dx, y + dy)
            for dx, dy in ((2, 0), (-2, 0), (0, 2), (0, -2))
            if 0 < x + dx < 2 * width and 0 < y + dy < 2 * height and cells[y + dy][x + dx] == "#"
        ]
        if not ways:
            trail.pop()
            continue
        to_x, to_y = rng.choice(ways)
        cells[to_y][to_x] = cells[(y + to_y) // 2][(x + to_x) // 2] = "."
        trail.append((to_x, to_y))
    return ["".join(row) for row in cells]


@pytest.fixture
def opened(tmp_path):
    def opened(text, **settings):
        (tmp_path / "maze.txt").write_bytes(text.encode())
        wall = sandbox.load(tmp_path / "maze.txt", set=settings).wall
        return ["".join("#" if each else "." for each in row) for row in np.asarray(wall).T]

    return opened


def redrawn(rows, wall, floor, between=""):
    return [between.join(wall if mark == "#" else floor for mark in row) for row in rows]


DRAWINGS = {
    "dots": ("#", "."),
    "stars": ("*", "."),
    "per cent": ("%", " "),
    "per cent and dots": ("%", "."),
    "blocks": ("█", "."),
    "spaced": ("#", ".", " "),
    "digits": ("1", "0"),
    "spaced digits": ("1", "0", " "),
    "commas": ("1", "0", ","),
    "commas and spaces": ("1", "0", ", "),
    "semicolons": ("1", "0", ";"),
    "tabs": ("1", "0", "\t"),
}
SURROUNDINGS = {
    "nothing": ("", ""),
    "size": ("{height} {width}\n", ""),
    "size with a comma": ("{width},{height}\n", ""),
    "size with an x": ("{width}x{height}\n\n", ""),
    "size on two lines": ("{height}\n{width}\n", ""),
    "size, start and end": ("{width} {height}\n1 1\n3 3\n", ""),
    "title": ("The garden maze\n", ""),
    "numbered title": ("Maze 3\n\n", ""),
    "underlined title": ("Level one\n=========\n\n", ""),
    "comment": ("# drawn on a train\n", ""),
    "moves": ("", "RRDDLLDDRRRRUUUURR\n"),
    "moves apart": ("", "\nright right down down left\n"),
    "a move to a line": ("", "up\ndown\nleft\nright\n"),
    "all": ("My maze\n{height} {width}\n", "\nMoves: N E E S\n"),
}


@pytest.mark.parametrize("drawing", DRAWINGS)
@pytest.mark.parametrize("rows", [WALLED, UNWALLED, carved(1, 9, 6)], ids=["walled", "open", "cut"])
def test_each_form_gives_the_clean_maze(opened, rows, drawing):
    body = "".join(row + "\n" for row in redrawn(rows, *DRAWINGS[drawing]))
    for name, (above, below) in SURROUNDINGS.items():
        text = above.format(width=len(rows[0]), height=len(rows)) + body + below
        assert opened(text) == rows, name
    assert opened("\ufeff" + text.replace("\n", "\r\n")) == rows


def test_a_wall_of_0_all_round_makes_0_the_wall(opened):
    assert opened("\n".join(redrawn(carved(2, 6, 5), "0", "1", " "))) == carved(2, 6, 5)


@pytest.mark.parametrize("wall, floor", [("1", "0"), ("1.0", "0.0"), ("1E+00", "0E+00"), "１０"])
def test_a_grid_as_a_spreadsheet_saves_it(opened, wall, floor):
    rows, blank = redrawn(UNWALLED, wall, floor, ","), "," * 7
    lines = ["My maze" + blank, blank, *rows[:2], blank, *rows[2:], blank, blank]
    assert opened("\r\n".join(lines)) == UNWALLED


def test_a_row_of_empty_cells_is_floor_where_empty_cells_are(opened):
    assert opened("#,,#\n,,\n#,#,\n,#,#\n") == ["#.#", "...", "##.", ".##"]


def test_a_list_of_lists_is_a_grid(opened):
    rows = "".join(f"    [{row}],\n" for row in redrawn(WALLED, "1", "0", ", "))
    assert opened(f"maze = [\n{rows}]\n") == WALLED


def test_markers_keep_their_places_under_a_title(tmp_path):
    (tmp_path / "m.txt").write_text("Tiny\n3 5\n% % % % %\n% S . E %\n% % % % %\nRR\n")
    world = sandbox.World(
        map=str(tmp_path / "m.txt"), kinds={"m": {"behaviour": "", "symbols": "SE"}}
    )
    assert [(each.symbol, *each.pos) for each in world.agents("m")] == [("S", 1, 1), ("E", 3, 1)]


def test_a_route_or_an_unusual_floor_is_not_the_wall(opened):
    assert opened("S*#..\n#*#.#\n#**..\n.#*##\n.#**G") == [
        "..#..",
        "#.#.#",
        "#....",
        ".#.##",
        ".#...",
    ]
    assert opened("+##++\n++++#\n+#+++\n+#+#+\n+++++") == [
        ".##..",
        "....#",
        ".#...",
        ".#.#.",
        ".....",
    ]


@pytest.mark.parametrize(
    "text, meant",
    [
        ("1 0 0 0\n1 1 0 1\n0 1 0 0\n1 1 1 1\n", [".###", "..#.", "#.##", "...."]),
        (
            "\n".join(["4" * 9, *["411101114", "400111014"] * 2, "4" * 9]),
            ["#" * 9, *["#...#...#", "###...#.#"] * 2, "#" * 9],
        ),
    ],
)
def test_where_1_may_be_the_floor_it_asks_and_its_advice_works(opened, text, meant):
    with pytest.raises(InputError, match="could be the walls") as refusal:
        opened(text)
    ways = [shlex.split(way) for way in re.findall(r"--set (\S+)", str(refusal.value))]
    one, zero = (opened(text, **parse_settings(way)) for way in ways)
    assert zero == meant != one


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\n\nThe meeting is moved to Tuesday.\nBring your notes.\n",
        "hello\n",
        "# Notes\n\n* milk\n* eggs\n* flour\n\n## Later\n\nCall the bank.\n",
        "name,age,height\nant,1,2\nbee,2,3\nowl,9,40\n",
        "3.2 4.1 5.9\n2.6 5.3 5.8\n9.7 9.3 2.3\n",
        "def f(x):\n    # double it\n    return 2 * x\n",
        "numpy==2.0.1\npillow>=10\n",
        '{"a": 1, "b": [0, 1, 1]}\n',
        "2024-01-05 12:00:01 INFO started\n2024-01-05 12:00:02 WARN 90% full\n",
        "***************\n* Keep this   *\n* door closed *\n***************\n",
    ],
    ids=lambda text: text[:12],
)
def test_what_is_no_maze_is_refused(opened, text):
    with pytest.raises(InputError, match="no maze|no map") as refusal:
        opened(text)
    assert "maze.txt" in str(refusal.value)


@pytest.mark.parametrize(
    "text, line, cause",
    [
        ("\n".join([*WALLED, "", *WALLED]), 9, "second maze"),
        ("11111\n10001\n1001\n10001\n11111\n", 3, "has 4 cells"),
        ("1,1,1\n1,10,1\n1,0,1\n1,1,1\n", 2, "1,10,1"),
        ("#.\n" * (MOST_LINES + 1), None, "lines at most"),
    ],
    ids=["two", "short", "long cell", "long file"],
)
def test_a_faulty_maze_is_refused_at_its_line(opened, text, line, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        opened(text)
    assert refusal.value.line == line


def numbered(rows, form):
    return "".join(form.format(at, row) + "\n" for at, row in enumerate(rows))


TALL = carved(3, 6, 6)
COLUMNS = list(map(str, range(13)))
PRINTED = {
    "quoted": numbered(TALL, '"{1}",'),
    "list of strings": "maze = [\n" + numbered(TALL, "    '{1}',") + "]\n",
    "triple quotes": 'maze = """' + "\n".join(TALL) + '"""\n',
    "row numbers": numbered(TALL, "{0:2}: {1}"),
    "numbers on the right": numbered(TALL, "{1} {0}"),
    "ruler": "   0123456789012\n" + numbered(TALL, "{0:<2} {1}"),
    "data frame as CSV": ",".join(["", *COLUMNS])
    + "\n"
    + numbered(redrawn(TALL, "1", "0", ","), "{0},{1}"),
    "with no index": ",".join(COLUMNS) + "\n" + numbered(redrawn(TALL, "1", "0", ","), "{1}"),
}


@pytest.mark.parametrize("form", PRINTED)
def test_a_maze_as_a_program_prints_it(opened, form):
    assert opened(PRINTED[form]) == TALL


@pytest.mark.parametrize("at", [0, 2, 4])
@pytest.mark.parametrize("wrong", ["about 1", "wall", "11"])
def test_a_row_with_a_wrong_cell_is_not_taken_for_a_title_or_a_note(opened, at, wrong):
    rows = list(redrawn(carved(1, 2, 2), "1", "0", ","))
    rows[at] = wrong + rows[at][1:]
    with pytest.raises(InputError, match=f":{at + 1}: a maze's cell is one character"):
        opened("\n".join(rows))


@pytest.mark.parametrize("at", [0, 2, 4])
def test_an_empty_cell_is_floor_in_any_row(opened, at):
    maze = carved(1, 2, 2)
    rows = list(redrawn(maze, "1", "0", ","))
    rows[at], maze[at] = rows[at][1:], "." + maze[at][1:]
    assert opened("\n".join(rows)) == maze
