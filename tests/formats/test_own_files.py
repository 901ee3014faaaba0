"""Whole files in the forms found in the wild, from their bytes to a running world.

`test_public_files.py` does this with published files, where they are at hand. These need nothing.
"""

import math
import random
from collections import Counter
from heapq import heappop, heappush
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
from formats.own_mazes import each_maze

import sandbox
from sandbox.errors import InputError
from sandbox.formats.patterns import read_pattern

AROUND = [step for step in product((-1, 0, 1), repeat=2) if any(step)]

# Every pattern file below spells this shape.
SHAPE = [
    ".OO...O",
    "OO...OO",
    ".O.....",
    ".......",
    "..OOO.O",
]
CELLS = {(x, y) for y, row in enumerate(SHAPE) for x, mark in enumerate(row) if mark == "O"}
RLE = b"b2o3bo$2o3b2o$bo2$2b3obo!"
LIFE, HIGH_LIFE, SPARE = ("3", "23"), ("36", "23"), (7 + 40, 5 + 40)
# A file's name, its bytes, the counts that give birth and survival, and the torus to run it on.
PATTERNS = [
    ("bom.rle", b"\xef\xbb\xbf#N Shape\n#X y=2\nx = 7, y = 5, rule = B3/S23\n" + RLE, LIFE, SPARE),
    ("headless.rle", b"#C crlf\r\nb2o3bo$2o3\r\nb2o$bo2$2b \r\n3obo!bye", LIFE, SPARE),
    ("understated.rle", b"x = 2, y = 2\n" + RLE + b"\n", LIFE, SPARE),
    ("digits.rle", b"x = 7, y = 5, rule = 23/36\n" + RLE, HIGH_LIFE, SPARE),
    ("reversed.rle", b"x = 7, y = 5, rule = s23/b36\n" + RLE, HIGH_LIFE, SPARE),
    ("cr.rle", b"#C old Mac\rx = 7, y = 5, rule = B1357/S1357\r" + RLE, ("1357", "1357"), SPARE),
    ("seeds.rle", b"x = 7, y = 5, rule = B2/S\n" + RLE, ("2", ""), SPARE),
    ("night.rle", b"x = 7, y = 5, rule = B3678/S234678\n" + RLE, ("3678", "234678"), SPARE),
    ("torus.rle", b"#CXRLE Pos=-3,-2\nx = 7, y = 5, rule = B3/S23:T16,11\n" + RLE, LIFE, (16, 11)),
    ("ragged.cells", b"!Caf\xe9\r\n.OO...O\r\nOO...OO\r\n.O\r\n\r\n..OOO.O\r\n", LIFE, SPARE),
    ("stars.cells", "\n".join(SHAPE).replace("O", "*").encode(), LIFE, SPARE),
    ("small.cells", "\n".join(SHAPE).lower().encode(), LIFE, SPARE),
    (
        "BLOCKS.LIF",
        b"#Life 1.05\n#D three\n#N\n#P -3 -2\n.**\n**\n.*\n#P 2 -2\n.*\n**\n#P -1 2\n***.*\n",
        LIFE,
        SPARE,
    ),
    (
        "rule.life",
        b"#Life 1.05\n#R B234\n#P\n.**...*\n**...**\n.*\n.\n..***.*\n",
        ("234", ""),
        SPARE,
    ),
    (
        "places.lif",
        b"#Life 1.06\n" + b"".join(b"%d %d\n" % (x - 4, y - 9) for x, y in sorted(CELLS)),
        LIFE,
        SPARE,
    ),
]


def next_generation(cells, born, survive, width, height):
    counts = Counter(((x + i) % width, (y + j) % height) for x, y in cells for i, j in AROUND)
    return {cell for cell, n in counts.items() if str(n) in (survive if cell in cells else born)}


@pytest.mark.parametrize("name, data, rule, torus", PATTERNS, ids=[each[0] for each in PATTERNS])
def test_patterns_run_as_their_rule_says(name, data, rule, torus):
    Path(name).write_bytes(data)
    assert read_pattern(name).size() == list(torus)
    world = sandbox.load(name, tier="compiled", set={"size": list(torus)} if torus == SPARE else {})
    assert world.size == torus
    left, top = (torus[0] - 7) // 2, (torus[1] - 5) // 2
    expected = {(left + x, top + y) for x, y in CELLS}
    for _ in range(60):  # in which the faster rules cross the seam
        agents = world.agents()
        assert {*map(tuple, agents.pos[agents.alive].tolist())} == expected
        assert world.measures["population"] == len(expected) > 0
        world.step()
        expected = next_generation(expected, *rule, *torus)


@pytest.mark.parametrize(
    "rule, cells, cause",
    [("345/2/4", "A.B$.CA!", "multi-state"), ("B2e3-k/S1c23", "obo$b2o!", "non-totalistic")],
)
def test_a_pattern_under_another_sort_of_rule_is_refused_by_name(rule, cells, cause):
    Path("other.rle").write_bytes(f"#N Other\r\nx = 3, y = 2, rule = {rule}\r\n{cells}".encode())
    with pytest.raises(InputError, match=cause) as refusal:
        sandbox.load("other.rle")
    assert rule in str(refusal.value)


def load_terrain(rows, newline="\n"):
    header = ["type octile", f"height {len(rows)}", f"width {len(rows[0])}", "map"]
    Path("ground.map").write_bytes(newline.join([*header, *rows, ""]).encode())
    world = sandbox.load("ground.map")
    assert world.size == (len(rows[0]), len(rows))
    return world


def length_of(path):
    return sum(math.dist(a, b) for a, b in pairwise(path)) if path else None


TERRAIN = [
    "...T.....",
    "...T.@@O.",
    "G..T.@.O.",
    ".....@@..",
    "WW.......",
]
# A start, a goal, and the straight and diagonal steps of a shortest way, counted off the drawing.
SCENARIOS = [
    ((0, 0), (2, 2), 0, 2),
    ((0, 0), (0, 3), 3, 0),  # over G, which is ground
    ((2, 2), (3, 3), 2, 0),  # a corner cannot be cut
    ((2, 0), (4, 0), 8, 0),
    ((0, 0), (8, 0), 10, 2),  # nor the edge crossed
    ((0, 3), (8, 3), 6, 2),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_scenarios_give_their_lengths(newline):
    world = load_terrain(TERRAIN, newline)
    for start, goal, straight, diagonal in SCENARIOS:
        length = length_of(world.path(start, goal, diagonal=True))
        assert length == pytest.approx(straight + diagonal * math.sqrt(2)), (start, goal)
    assert not world.path((0, 0), (6, 2), diagonal=True)  # nor two corners squeezed between


def distances_from(start, ground):
    """Dijkstra's search under MovingAI's rules: a diagonal step needs both cells beside it."""
    found, waiting = {}, [(0.0, start)]
    while waiting:
        distance, (x, y) = heappop(waiting)
        if (x, y) not in found:
            found[x, y] = distance
            for i, j in AROUND:
                if {(x + i, y + j), (x + i, y), (x, y + j)} <= ground:
                    heappush(waiting, (distance + math.hypot(i, j), (x + i, y + j)))
    return found


def test_scenarios_on_a_larger_map_give_dijkstras_lengths():
    dice = random.Random(1)
    rows = ["".join(dice.choices(".@T", [15, 4, 1], k=96)) for _ in range(56)]
    ground = {(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == "."}
    world, lengths = load_terrain(rows), []
    for start in dice.sample(sorted(ground), 4):
        distances = distances_from(start, ground)
        for goal in dice.sample(sorted(ground), 25):
            lengths.append(length_of(world.path(start, goal, diagonal=True)))
            assert lengths[-1] == pytest.approx(distances.get(goal)), (start, goal)
    assert None in lengths and max(filter(None, lengths)) > 80


@each_maze
def test_mazes_give_their_open_cells(maze):
    marker = {"behaviour": "", "symbols": "".join(maze.markers)}
    world = sandbox.load(maze.written(), set={"kinds.marker": marker})
    open_cells = [(x, y) for y, x in np.argwhere(~world.wall.T).tolist()]
    assert (len(open_cells), open_cells[0]) == (maze.open_cells, maze.first_open)
    assert sum(bool(world.path(open_cells[0], to)) for to in open_cells) == maze.reachable
    assert {each.symbol: tuple(each.pos) for each in world.agents()} == maze.markers
