"""The drawing in a maze's file, without the titles, sizes and moves that may lie around it."""

from __future__ import annotations

import shlex
from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.maps.maze_lines import (
    MazeLine,
    commonest_in,
    count_words,
    read_lines,
    usual_width,
)
from sandbox.formats.maps.maze_walls import (
    FLOOR,
    STROKES,
    WALLS,
    AmbiguousWalls,
    is_mostly,
    walls_of,
    walls_of_outline,
)
from sandbox.formats.text import quoted

MOST_WORDY_LINES = 12  # around a maze that has fewer rows than this


def read_maze(texts: list[str], walls: str | None, path: Path) -> tuple[list[str], str]:
    """The rows, at a character a cell, and the wall characters."""
    lines = read_lines(texts, path)
    if walls is not None:
        return _rows(lines, walls, True, path), walls
    body = _body(lines)
    if not body:
        raise _no_maze(path)
    try:
        walls = _walls_beside_comments(lines) or walls_of([line.text for line in body])
    except InputError as error:
        raise InputError(error.message, path, body[0].number) from None
    except AmbiguousWalls as doubt:
        raise _ask_which(doubt.args, lines, path, body[0].number) from None
    return _rows(lines, walls, False, path), walls


def _rows(lines: list[MazeLine], walls: str, told: bool, path: Path) -> list[str]:
    if "#" not in walls:
        width = usual_width(lines)
        lines = [line for line in lines if not _is_comment(line, walls, width)]
    first, last = _extent(lines, walls, path)
    drawing = _without_blank_lines(lines[first : last + 1], walls, path)
    numbers = {line.number for line in drawing}
    around = [line for line in lines if line.number not in numbers]
    _check_is_maze(drawing, around, walls, told, path)
    return _within_border([line.text for line in drawing], walls)


def _ask_which(
    candidates: tuple[str, ...], lines: list[MazeLine], path: Path, line: int
) -> InputError:
    """Text that would be no maze with any of them is refused as that, with no advice."""
    refusals = []
    for walls in candidates:
        try:
            _rows(lines, walls, False, path)
        except InputError as error:
            refusals.append(error)
    if len(refusals) == len(candidates):
        return refusals[0]
    ways = " or ".join(f"--set {shlex.quote(f'walls={marks}')}" for marks in candidates)
    doubt = f"{' or '.join(candidates)} could be the walls"
    return InputError(f"{doubt}; say so with a preset's walls key, or with {ways}", path, line)


def _no_maze(path: Path, line: MazeLine | None = None) -> InputError:
    if line is None:
        return InputError("there is no map in this file: nothing in it is drawn as a maze", path)
    message = f"this is no maze: {quoted(line.text.strip())} is not a row of walls and floor"
    return InputError(message, path, line.number)


def _is_comment(line: MazeLine, walls: str, width: int) -> bool:
    is_row = not line.note and len(line.text) == width and is_mostly(line.text, walls, 0.25)
    return line.text.startswith("#") and not is_row


def _is_drawn(line: MazeLine) -> bool:
    return not line.note and bool(line.text.strip())


def _walls_beside_comments(lines: list[MazeLine]) -> str:
    """If another character draws the outline, the lines that start with # have no say."""
    rows = [line.text.strip() for line in _body([each for each in lines if each.text[:1] != "#"])]
    if len(rows) < 3 or any("#" in row[0] + row[-1] for row in rows[1:-1]):
        return ""
    walls, marks = walls_of_outline(rows), Counter("".join(rows))
    return walls if sum(marks[mark] for mark in walls) > marks["#"] else ""


def _body(lines: list[MazeLine]) -> list[MazeLine]:
    """Roughly the drawing: from the first to the last line with some kind of wall in it."""
    drawn, width = [line for line in lines if _is_drawn(line)], usual_width(lines)
    varied = set("".join(line.text for line in drawn if len(set(line.text.strip())) > 1))
    drawn = [  # without the lines that only underline a title
        line
        for line in drawn
        if len(set(line.text.strip())) > 1
        or (line.text.strip()[0] not in set("-=") - varied and abs(len(line.text) - width) < 3)
    ] or drawn
    usual = set("".join(line.text for line in drawn if len(line.text.rstrip()) == width))
    marks = "".join(usual & set(WALLS + STROKES + "01+@._") or usual - {" "})
    with_walls = [
        at
        for at, line in enumerate(drawn)
        if is_mostly("".join(line.text.split()), marks + "-", 0.3)
    ]
    return drawn[with_walls[0] : with_walls[-1] + 1] if with_walls else drawn


def _extent(lines: list[MazeLine], walls: str, path: Path) -> tuple[int, int]:
    """The first and last of the drawing's lines."""
    width = usual_width(lines)
    drawn = [at for at, line in enumerate(lines) if _is_drawn(line)]
    rows = [at for at in drawn if any(mark in lines[at].text for mark in walls)]
    rows = rows or [at for at in drawn if is_mostly(lines[at].text, "._", 0.3)] or drawn[:1]
    for end, inwards in ((0, 1), (-1, -1)):
        while len(rows) > 1 and _is_ornament(
            lines[rows[end]], lines[rows[end] + inwards], walls, width
        ):
            del rows[end]
    if not rows:
        raise _no_maze(path)
    marks = Counter("".join(lines[at].text for at in rows))
    width = max(len(lines[at].text.rstrip()) for at in rows)
    walled = _is_walled([lines[at].text for at in rows], walls)
    even = len(rows) > 1 and len({len(lines[at].text) for at in rows}) == 1
    ends = []
    for edge, outwards in ((rows[0], -1), (rows[-1], 1)):
        at = edge + outwards
        while 0 <= at < len(lines) and not lines[at].note:
            text, apart = lines[at].text, at != edge + outwards
            if even and not walled and len(text) != len(lines[edge].text) and text.strip():
                break
            if _goes_on(text, lines[edge].text if walled else "", apart, walls, marks, width):
                edge = at
            elif text.strip():
                break
            at += outwards
        ends.append(edge)
    return ends[0], ends[1]


def _is_ornament(line: MazeLine, next_inwards: MazeLine, walls: str, width: int) -> bool:
    """A line of ##### that sets off a title or a note, or a stray line with a wall's character."""
    text = line.text.strip()
    apart = next_inwards.note or (len(next_inwards.text) < width and not next_inwards.text.strip())
    like_a_row = (len(set(text)) > 1 or not walls) and is_mostly(text, walls + FLOOR, 0.7)
    return apart and not like_a_row and len(line.text.rstrip()) != width


def _goes_on(
    text: str, edge: str, apart: bool, walls: str, marks: Counter[str], width: int
) -> bool:
    """Whether a line with no wall is one more row. `edge` is the last row of a walled maze."""
    full = len(text.rstrip()) == width or len(text) == width
    floor = "._" + "".join(mark for mark, count in marks.items() if 10 * count > marks.total())
    floored = is_mostly(text.strip(), floor.replace(" ", ""), 0.3)
    if apart or any(mark in text for mark in walls):
        return full and floored
    if is_mostly(edge.strip(), walls) and len(edge.strip()) > 2:
        # Beyond a wall there may be more floor, or a marker at an opening.
        spots = [at for at, mark in enumerate(text) if mark != " "]
        at_openings = all(at < len(edge) and edge[at] not in walls for at in spots)
        return (full and floored) or (0 < len(spots) == len(text.split()) <= 2 and at_openings)
    if not text.strip():  # a few stray spaces are a blank line; a full row of them is a row
        return len(text) >= width and " " in marks
    ruled = len(set(text.strip())) == 1 and text.strip()[0] not in marks and not floored
    spaced = text.count("  ") > 0 and " " in marks
    return floored or spaced or (full and not ruled and (" " in marks or " " not in text))


def _without_blank_lines(lines: list[MazeLine], walls: str, path: Path) -> list[MazeLine]:
    """Blank lines amid a drawing are strays, unless they part two mazes or may be rows."""
    lines = [line for line in lines if not (line.note and line.text.startswith(("# ", "//")))]
    if note := next((line for line in lines if line.note), None):
        raise _no_maze(path, note)
    width = max(len(line.text.rstrip()) for line in lines)
    groups = groupby(lines, lambda line: bool(line.text.strip()) or len(line.text) >= width)
    parts = [list(part) for filled, part in groups if filled]
    rows = [line for part in parts for line in part]
    walled = _is_walled([line.text for line in rows], walls)
    for above, below in pairwise(parts):
        closed = all(is_mostly(line.text, walls, 0.75) for line in (above[-1], below[0]))
        alike = len(above) == len(below) and not walled
        if min(len(above), len(below)) > 2 and (closed or alike):
            message = "a second maze seems to begin here; keep one to a file, with no blank line"
            raise InputError(message, path, below[0].number)
    even = len({len(line.text) for line in rows}) == 1
    return rows if even or walled or len(parts) == len(rows) > 2 else lines


def _is_walled(rows: list[str], walls: str) -> bool:
    indent = min(len(row) - len(row.lstrip()) for row in rows)
    left, right = (row[indent : indent + 1] for row in rows), (row.rstrip()[-1:] for row in rows)
    return all(is_mostly("".join(side), walls, 0.6) for side in (left, right))


def _check_is_maze(
    drawing: list[MazeLine], around: list[MazeLine], walls: str, told: bool, path: Path
) -> None:
    rows, commonest = [line.text for line in drawing], commonest_in(drawing)
    wordy = sum(line.note and count_words(line.text, commonest) > 0 for line in around)
    # A few marks amid other text are more likely a part of it.
    alone = not any(line.text.strip() for line in around)
    slight = len(rows) < 2 or max(map(len, rows)) < 3 or len({*"".join(rows)}) < 2
    if wordy > max(len(rows), MOST_WORDY_LINES) or (slight and not (alone or told)):
        raise _no_maze(path)
    labelled = [line for line in drawing if count_words(line.text, commonest)]
    labels = sum(count_words(line.text, commonest) for line in labelled)
    if labels > 1 and 3 * labels > len(rows):  # a table, or a notice in a box
        raise _no_maze(path, labelled[0])
    marks = Counter("".join(rows))
    widths = Counter(len(row.rstrip()) for row in rows)
    if (
        walls in ("0", "1")
        and marks["0"]
        and marks["1"]
        and " " not in "".join(map(str.strip, rows))
    ):
        width = widths.most_common(1)[0][0]
        if odd := next((line for line in drawing if len(line.text.rstrip()) != width), None):
            message = f"this row has {len(odd.text.strip())} cells, and the others have {width}"
            raise InputError(message, path, odd.number)
    if told or (walls and len(rows) > 2 and _is_walled(rows, walls) and marks[walls[0]] > 2):
        return
    del marks[" "]
    plain = sum(marks.pop(mark, 0) for mark in {*walls, *FLOOR})
    if walls and len(widths) == 1 and marks:  # its floor may be any character
        plain += marks.pop(marks.most_common(1)[0][0])
    digits = sum(count for mark, count in marks.items() if mark.isdigit())
    if plain < marks.total() * (1 if walls else 0.5 if alone else 4) or (
        not walls and 2 * digits > plain
    ):
        raise _no_maze(path, drawing[0])


def _within_border(rows: list[str], walls: str) -> list[str]:
    """Spaces to either side of a walled maze are strays. Without a border they may be floor."""
    width = max(len(row.rstrip()) for row in rows)
    cut = [row[:width] for row in rows]
    indent = min(len(row) - len(row.lstrip()) for row in cut if row.strip())
    left, right = ("".join(row[at : at + 1] for row in cut) for at in (indent, width - 1))
    if not all(is_mostly(side, walls) for side in (cut[0][indent:], cut[-1][indent:], right)):
        return rows
    return [row[indent:] for row in cut] if is_mostly(left, walls) else cut
