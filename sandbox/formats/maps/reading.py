"""Maps: MovingAI benchmark files and mazes drawn in text."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.maps.mazes import read_maze
from sandbox.formats.text import MEGABYTE, quoted, read_text

MOST_BYTES = 32 * MEGABYTE
MOST_CELLS = 2**25
MOST_LINES = 200_000

_TERRAIN_WALLS = "@OTW"  # out of bounds, trees, and water, which cannot be entered from land
_TERRAIN_OPEN = ".GS"
_HEADER_LINE = re.compile(r"\s*(type|height|width)\b[\s:=]*(.*?)\s*", re.I)


@dataclass(frozen=True)
class Map:
    wall: np.ndarray  # bool, [x, y]
    symbols: dict[str, np.ndarray]  # each open character: (n, 2) int64 of x, y, in reading order


def read_map(path: str | os.PathLike[str], walls: str | None = None) -> Map:
    """`walls` gives the wall characters; left out, they are told from the drawing."""
    path = Path(path)
    text = read_text(path, "map", MOST_BYTES)
    if text.count("\n") > MOST_LINES:
        raise InputError(f"a map may have {MOST_LINES:,} lines at most", path)
    lines = text.split("\n")
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    header = re.fullmatch(r"\s*(?:(type)[\s:=]+\w+|(?:height|width)[\s:=]+\S+)\s*", first, re.I)
    # A maze, too, may have its width and height above it.
    if header and (header[1] or any(line.strip().lower() == "map" for line in lines[:20])):
        rows = _terrain_rows(lines, path, walls)
        return _lay_out(rows, _TERRAIN_WALLS if walls is None else walls, path)
    return _lay_out(*read_maze(lines, walls, path), path)


def _terrain_rows(lines: list[str], path: Path, walls: str | None) -> list[str]:
    sides = {}
    numbered = ((n, line.strip()) for n, line in enumerate(lines, 1) if line.strip())
    for number, line in numbered:
        if line.lower() == "map":
            break
        if line.startswith("#"):
            continue
        found = _HEADER_LINE.fullmatch(line[:200])
        if found is None:
            message = f"expected type, height, width or map, not {quoted(line)}"
            raise InputError(message, path, number)
        if found[1].lower() != "type":
            if not re.fullmatch(r"[0-9]{1,18}", found[2]) or not int(found[2]):
                message = f"{found[1]} must be a whole number from 1, not {quoted(found[2])}"
                raise InputError(message, path, number)
            sides[found[1].lower()] = int(found[2])
    for side in ("height", "width"):
        if side not in sides:
            raise InputError(f"the header gives no {side}", path, number)
    height, width = sides["height"], sides["width"]
    _check_size(width, height, path, number)

    rows: list[str] = []
    for number, row in numbered:
        if row.startswith("#") and len(row) != width:
            continue
        if len(rows) == height:
            raise InputError(f"more rows than the header's height of {height}", path, number)
        if len(row) != width:
            message = f"this row has {len(row)} cells, and the header's width is {width}"
            raise InputError(message, path, number)
        if walls is None and (strange := set(row) - set(_TERRAIN_WALLS + _TERRAIN_OPEN)):
            raise InputError(
                f"{min(strange)!r} is not MovingAI terrain ({_TERRAIN_OPEN} are open, "
                f"{_TERRAIN_WALLS} are walls); a preset's walls key can say what the walls are",
                path,
                number,
            )
        rows.append(row)
    if len(rows) < height:
        message = f"the map ends after {len(rows)} rows, and the header's height is {height}"
        raise InputError(message, path, number)
    return rows


def _check_size(width: int, height: int, path: Path, line: int | None = None) -> None:
    if width * height > MOST_CELLS:
        message = (
            f"this map is {width:,} by {height:,}; a map may have {MOST_CELLS:,} cells at most"
        )
        raise InputError(message, path, line)


def _lay_out(rows: list[str], walls: str, path: Path) -> Map:
    width = max(map(len, rows))
    _check_size(width, len(rows), path)
    codes = np.array(rows, f"U{width}").view(np.uint32)  # in reading order; 0 past a row's end
    wall = np.isin(codes, [0, *map(ord, walls)])
    open_cells = np.flatnonzero(~wall)
    open_cells = open_cells[np.argsort(codes[open_cells], kind="stable")]
    marks, starts = np.unique(codes[open_cells], return_index=True)
    places = np.column_stack([open_cells % width, open_cells // width])
    symbols = dict(zip(map(chr, marks), np.split(places, starts)[1:], strict=True))
    return Map(np.ascontiguousarray(wall.reshape(len(rows), width).T), symbols)
