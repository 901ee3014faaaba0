"""Life patterns: reading RLE, plain text and Life 1.05 and 1.06, and writing RLE."""

from __future__ import annotations

import os
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.errors import InputError
from sandbox.files import write_text
from sandbox.formats.life_rules import Rule, parse_rule
from sandbox.formats.text import MEGABYTE, quoted, read_text

MOST_BYTES = 16 * MEGABYTE
MOST_SIDE = 1_000_000
MOST_ALIVE = 20_000_000
MOST_LINES = 2_000_000  # more than 16 MB of real coordinates have
MARGIN = 20  # cells, at the least, on each side of a pattern where its grid has no end

_HEADER = re.compile(r"x\s*=\s*(-?\d+)[\s,;]*y\s*=\s*(-?\d+)(.*)", re.I)
_HEADER_RULE = re.compile(r"\brules?\s*[=:](.*)", re.I)
_COMMENT_RULE = re.compile(r"#r(?!ule)(?=[\sbs\d/])(.*)|(?:#[CD]?|!)\s*rule\s*[\s=:](.*)", re.I)
_COORDINATES = re.compile(r"([-+]?\d{1,18})[\s,;]+([-+]?\d{1,18})")
_POSITION = re.compile(r"#CXRLE\b.*?\bPos\s*=\s*(-?\d{1,18})\s*,\s*(-?\d{1,18})", re.I)
_RUN = re.compile(r"([0-9]*)([^0-9])")
_TEXT_RUN = re.compile(r"([Oo*Xx@]+)|[^. _-]")

Lines = list[tuple[int, str]]  # each with its number


@dataclass(frozen=True)
class Pattern:
    cells: np.ndarray  # (n, 2) int64: x, y of each live cell, from 0, in reading order
    extent: tuple[int, int]  # as the file draws it, dead borders included
    born: tuple[int, ...] = (3,)
    survive: tuple[int, ...] = (2, 3)
    torus: tuple[int, int] | None = None  # a side of 0 is endless
    plane: tuple[int, int] | None = None  # a bounded one, in place of a torus
    corner: tuple[int, ...] | None = None  # where the top left of `extent` lies on that plane

    @property
    def grid(self) -> tuple[int, int]:
        return self.torus or self.plane or (0, 0)

    def size(self, margin: int = MARGIN) -> list[int]:
        """Of its grid, with a margin on either side of the pattern where that has no end."""
        return [own or side + 2 * margin for own, side in zip(self.grid, self.extent, strict=True)]


class _Drawing:
    """Runs of live cells as they are read, held to the limits before any is laid out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.line: int | None = None  # being read
        self.rule = Rule()
        self.stated: tuple[int, int] | None = None  # the header's x and y
        self.position: tuple[int, int] | None = None
        self.runs = array("q")  # x, y, length, x, y, length…
        self.alive = 0
        self.width = self.height = 0

    def refuse(self, message: str) -> InputError:
        return InputError(message, self.path, self.line)

    def reading(self, lines: Lines) -> Iterator[str]:
        for self.line, text in lines:  # noqa: B020 - so that a refusal knows its line
            yield text
        self.line = None

    def number(self, digits: str) -> int:
        if len(digits) > 18 or int(digits) > MOST_SIDE:
            shown = digits if len(digits) <= 24 else digits[:24] + "…"
            raise self.refuse(
                f"{shown} is too large; a pattern's side may be {MOST_SIDE:,} at most"
            )
        return int(digits)

    def draw(self, x: int, y: int, length: int) -> None:
        self.alive += length
        if self.alive > MOST_ALIVE:
            raise self.refuse(f"a pattern may have {MOST_ALIVE:,} live cells at most")
        self.runs.extend((x, y, length))

    def reach(self, width: int, height: int) -> None:
        self.width, self.height = max(self.width, width), max(self.height, height)
        if max(width, height) > MOST_SIDE:
            raise self.refuse(f"a pattern's side may be {MOST_SIDE:,} cells at most")

    def set_rule(self, written: str) -> None:
        try:
            self.rule = parse_rule(written.strip())
        except InputError as error:
            raise self.refuse(error.message) from None

    def cells(self) -> np.ndarray:
        x, y, length = np.array(self.runs, np.int64).reshape(-1, 3).T
        starts = np.cumsum(length) - length
        xs = np.repeat(x - starts, length) + np.arange(self.alive)
        return np.column_stack([xs, np.repeat(y, length)])


def read_pattern(path: str | os.PathLike[str]) -> Pattern:
    """The format is told from the text, since `.lif` and `.txt` are used for all of them."""
    drawing = _Drawing(Path(path))
    text = read_text(drawing.path, "pattern", MOST_BYTES)
    if other := re.match(r"\s*(\[M2\]|#MCell)", text):
        name = "macrocell" if other[1] == "[M2]" else "MCell"
        raise InputError(f"{name} files cannot be opened; have Golly save it as RLE", path, 1)
    if text.count("\n") > MOST_LINES:
        raise InputError(f"a pattern may have {MOST_LINES:,} lines at most", path)
    lines = [(number, line.rstrip()) for number, line in enumerate(text.split("\n"), 1)]
    comments = [(n, line.lstrip()) for n, line in lines if line.lstrip().startswith(("#", "!"))]
    body = [(n, line) for n, line in lines if not line.lstrip().startswith(("#", "!"))]
    drawn = [line.lstrip() for _, line in body if line]
    header = next((n for n, line in body if _HEADER.match(line.lstrip())), None)

    if header is not None:
        _read_comments(drawing, comments[: sum(n < header for n, _ in comments)])
        _read_rle(drawing, lines[header - 1 :])
    else:
        _read_comments(drawing, comments)
        declared = any(line.lower().startswith("#life") for _, line in comments)
        if not drawn and not declared:
            raise InputError("there is no pattern in this file", path)
        if drawn and re.match(r"[\dbo.A-X\s]*(\$|!$)|[\do]*b[\dbo]*$", drawn[0]):
            _read_rle(drawing, lines[next(n for n, line in body if line) - 1 :])
        elif declared or _COORDINATES.match(drawn[0]) or re.search(r"(?m)^#P\b", text):
            return _finish(drawing, _read_life(drawing, lines))
        else:
            _read_plain(drawing, body)
    return _finish(drawing, drawing.cells())


def _read_comments(drawing: _Drawing, comments: Lines) -> None:
    """A rule may come as `#R 23/3`, `#r B3/S23` or `!Rule: B3/S23`; `#R 4 -2` is a position."""
    for comment in drawing.reading(comments):
        if position := _POSITION.match(comment):
            drawing.position = int(position[1]), int(position[2])
        found = _COMMENT_RULE.fullmatch(comment)
        written = (found[1] or found[2] or "").lstrip(" \t=:") if found else ""
        if not written or _COORDINATES.fullmatch(written):
            continue
        try:
            drawing.set_rule(written)
        except InputError:
            # Words after "rule" may be prose; after `#R ` or with a rule's shape, they are not.
            if re.fullmatch(r"#[Rr]\s+\S+", comment) or re.match(r"[BS]?[\d/]\S*$", written):
                raise


def _read_header(drawing: _Drawing, found: re.Match[str]) -> str:
    """Returns any cells that follow on the same line, as they do when pasted from a web page."""
    drawing.reach(*(drawing.number(side.lstrip("-")) for side in found.group(1, 2)))
    drawing.stated = drawing.width, drawing.height
    rest, cells = found[3], ""
    words = rest.split()
    for index, word in enumerate(words):
        if re.fullmatch(r"[\dbo]*[$!].*", word):
            rest, cells = " ".join(words[:index]), "".join(words[index:])
            break
    if rule := _HEADER_RULE.search(rest):
        drawing.set_rule(re.split(r", ?\w+ ?=|#", rule[1])[0].rstrip(",; "))
    elif re.search(r"[\w/]", re.sub(r"\b\w ?= ?-?\d+|#.*", "", rest)):
        raise drawing.refuse(f"expected rule = … in the header, not {quoted(rest.strip(', '))}")
    return cells


def _read_rle(drawing: _Drawing, lines: Lines) -> None:
    x = y = 0
    carried = ""  # a count may end one line, and its tag begin the next
    states = "".join(line for _, line in lines[1:] if "#" not in line).partition("!")[0]
    in_capitals = not re.search(r"[bo.AC-NP-X]", states)  # B and O alone are b and o in capitals
    for text in drawing.reading(lines):
        if header := _HEADER.match(text.lstrip()):
            if drawing.line != lines[0][0]:
                raise drawing.refuse("a second header, before the first pattern's closing !")
            text = _read_header(drawing, header)
        text, end, _ = (carried + "".join(text.partition("#")[0].split())).partition("!")
        runs = text.rstrip("0123456789")
        carried = text[len(runs) :]
        if carried:
            drawing.number(carried)
        for digits, tag in _RUN.findall(runs):
            count = drawing.number(digits) or 1 if digits else 1
            if tag == "$":
                drawing.reach(x, y + 1 if x else 0)
                x, y = 0, y + count
                continue
            if tag in "oA*" or "c" <= tag <= "z" or (tag == "O" and in_capitals):
                drawing.draw(x, y, count)
            elif not (tag in "b." or (tag == "B" and in_capitals)):
                if "A" < tag <= "X":
                    raise drawing.refuse(f"{tag!r} is a cell of a multi-state pattern")
                raise drawing.refuse(f"{tag!r} has no meaning in RLE, which uses b, o, $ and !")
            x += count
        drawing.reach(x, y + 1 if x else 0)
        if end:
            break
    else:
        if carried or (drawing.width and not x and not y):
            raise InputError("the pattern is cut short", drawing.path, lines[-1][0])
    drawing.line = None


def _read_row(drawing: _Drawing, row: str, x: int, y: int) -> None:
    for run in _TEXT_RUN.finditer(row):
        if run[1] is None:
            raise drawing.refuse(
                f"{run[0]!r} is not a cell: a live one is O or *, a dead one is a full stop, "
                "and a comment starts with ! or #"
            )
        drawing.draw(x + run.start(), y, len(run[1]))


def _read_plain(drawing: _Drawing, body: Lines) -> None:
    """A blank line is a row of dead cells, unless it lies above or below the picture."""
    filled = [index for index, (_, row) in enumerate(body) if row]
    for y, row in enumerate(drawing.reading(body[filled[0] : filled[-1] + 1])):
        drawing.reach(len(row), y + 1)
        _read_row(drawing, row, 0, y)


def _read_life(drawing: _Drawing, lines: Lines) -> np.ndarray:
    """Life 1.05's blocks and 1.06's coordinates. Files often claim one and hold the other."""
    left = y = 0
    for text in map(str.strip, drawing.reading(lines)):
        if re.match(r"#P(?![A-Za-z])", text, re.I):
            corner = _COORDINATES.fullmatch(text[2:].strip() or "0 0")
            if corner is None:
                raise drawing.refuse(f"#P takes two whole numbers, not {quoted(text[2:].strip())}")
            left, y = int(corner[1]), int(corner[2])
        elif cell := _COORDINATES.fullmatch(text.partition("#")[0].rstrip()):
            drawing.draw(int(cell[1]), int(cell[2]), 1)
        elif re.match(r"[-+]?\d", text):
            raise drawing.refuse(f"expected two whole numbers, x and y, not {quoted(text)}")
        elif text and text[0] not in "#!":
            _read_row(drawing, text, left, y)
            y += 1
    cells = drawing.cells()
    if len(cells):
        cells -= cells.min(axis=0)
        drawing.reach(*(cells.max(axis=0) + 1).tolist())
        order = np.unique(cells[:, 1] * drawing.width + cells[:, 0])  # blocks may overlap
        cells = np.column_stack([order % drawing.width, order // drawing.width])
    return cells


def _finish(drawing: _Drawing, cells: np.ndarray) -> Pattern:
    rule, extent = drawing.rule, np.array([drawing.width, drawing.height])
    grid, corner = np.array(rule.torus or rule.plane or (0, 0)), None
    shape = "plane" if rule.plane else "torus"
    if grid.max() > MOST_SIDE:
        raise drawing.refuse(f"a {shape}'s side may be {MOST_SIDE:,} cells at most")
    room = np.where(grid, grid, extent)
    if rule.plane and 0 in rule.born and not grid.all():
        raise drawing.refuse("under a rule with B0, a plane needs both of its sides")
    if rule.plane:  # Golly centres the grid on 0, 0, and the pattern too unless it has a position
        stated = np.array(drawing.stated or extent)
        centred = ((stated > 0) & (stated <= room)).all() and (stated >= extent).all()
        corner = np.where(grid, grid // 2 + (drawing.position or -(stated // 2)), 0)
        corner *= bool(centred or drawing.position)  # with no size to go by, it is the top left
        if drawing.position and ((cells + corner < 0) | (cells + corner >= room)).any():
            raise drawing.refuse("at the position that #CXRLE gives, cells lie beyond the plane")
        if (corner < 0).any() or (corner + extent > room).any():  # its dead borders jut out
            cells, corner, extent = cells + corner, corner * 0, np.maximum(extent, room)
    if grid.any() and (cells >= room).any():
        cells = cells - np.where(grid, cells.min(axis=0), 0)
        if (cells >= room).any():
            raise drawing.refuse(
                f"the pattern, {drawing.width} by {drawing.height}, is larger than its {shape}, "
                f"{room[0]} by {room[1]}"
            )
    width, height = np.minimum(extent, room).tolist()
    return Pattern(
        cells, (width, height), *rule, None if corner is None else tuple(corner.tolist())
    )


def write_rle(path: str | os.PathLike[str], pattern: Pattern) -> None:
    width, height = pattern.extent
    lines = []
    if any(pattern.grid):  # Golly centres a grid on 0, 0
        x, y = np.subtract(pattern.corner or 0, np.floor_divide(pattern.grid, 2)).tolist()
        lines.append(f"#CXRLE Pos={x},{y}")
    rule = Rule(pattern.born, pattern.survive, pattern.torus, pattern.plane)
    lines += [f"x = {width}, y = {height}, rule = {rule}", ""]
    for run in _runs(pattern):
        if len(lines[-1]) + len(run) > 70:
            lines.append("")
        lines[-1] += run
    write_text(path, "\n".join(lines) + "\n")


def _runs(pattern: Pattern) -> Iterator[str]:
    stride = pattern.extent[0] + 1  # one wider, so that no run joins two rows
    order = np.unique(pattern.cells[:, 1] * stride + pattern.cells[:, 0])
    starts = np.flatnonzero(np.diff(order, prepend=-2) != 1)
    lengths = np.diff(starts, append=len(order))
    at_x = at_y = 0
    for start, length in zip(order[starts].tolist(), lengths.tolist(), strict=True):
        y, x = divmod(start, stride)
        for count, tag in ((y - at_y, "$"), (x - at_x if y == at_y else x, "b"), (length, "o")):
            if count:
                yield f"{count}{tag}" if count > 1 else tag
        at_x, at_y = x + length, y
    yield "!"
