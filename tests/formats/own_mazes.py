"""Mazes in the forms that people publish them in, with answers counted off the drawing."""

from pathlib import Path
from typing import NamedTuple

import pytest


class Maze(NamedTuple):
    rows: list[str]
    open_cells: int
    first_open: tuple[int, int]
    reachable: int  # from the first open cell
    markers: dict[str, tuple[int, int]]
    newline: str = "\n"
    ending: str = ""

    def written(self):
        path = Path("maze.txt").absolute()
        path.write_bytes((self.newline.join(self.rows) + self.ending).encode())
        return path


MAZES = {
    "CRLF, no final newline, and a loop": Maze(
        [
            "#########",
            "#   #  B#",
            "# # # ###",
            "#A      #",
            "#########",
        ],
        open_cells=6 + 3 + 7,
        first_open=(1, 1),
        reachable=16,
        markers={"A": (1, 3), "B": (7, 1)},
        newline="\r\n",
    ),
    "walls of stars, and a sealed room": Maze(
        [
            "**********",
            "*    *   *",
            "* ** * E *",
            "*S*  *   *",
            "**********",
        ],
        open_cells=7 + 5 + 6,
        first_open=(1, 1),
        reachable=4 + 2 + 3,
        markers={"S": (1, 3), "E": (7, 2)},
        ending="\n",
    ),
    "markers in the border, which must not meet round the edge": Maze(
        [
            "###E###",
            "#     #",
            "#######",
            "#   # #",
            "###S###",
        ],
        open_cells=1 + 5 + 4 + 1,
        first_open=(3, 0),
        reachable=6,
        markers={"E": (3, 0), "S": (3, 4)},
    ),
    "ragged rows, one of them open to its end": Maze(
        [
            "##########",
            "#B       #",
            "# ####",
            "#  A#   ",
            "##########",
        ],
        open_cells=8 + 1 + 6,
        first_open=(1, 1),
        reachable=8 + 1 + 3,
        markers={"B": (1, 1), "A": (3, 3)},
    ),
}
each_maze = pytest.mark.parametrize("maze", MAZES.values(), ids=MAZES)
