"""Which characters are a maze's walls, when its preset does not say."""

from __future__ import annotations

from collections import Counter

from sandbox.errors import InputError

WALLS = "#*Xx%█▓■⬛"  # walls wherever they are by far the commonest of these
STROKES = "|" + "".join(map(chr, range(0x2500, 0x2580)))  # and the box-drawing characters
FLOOR = " ._-"
_SAMPLE = 300  # rows and columns of a grid that are enough to tell its floor by


class AmbiguousWalls(Exception):  # noqa: N818
    """Its arguments are the characters that could be the walls."""


def is_mostly(side: str, walls: str, share: float = 0.5) -> bool:
    return sum(mark in walls for mark in side) > share * len(side)


def _outline(rows: list[str]) -> tuple[str, str]:
    """The top and bottom, then the left and right."""
    rows = [row.strip() for row in rows]
    return rows[0] + rows[-1], "".join(row[0] + row[-1] for row in rows[1:-1])


def walls_of_outline(rows: list[str]) -> str:
    """What nearly all of the outline is drawn with, or "". No row is blank."""
    marks, (across, down) = Counter("".join(rows)), _outline(rows)
    if marks["▀"] + marks["▄"] > 2:
        raise InputError("half blocks put two rows on one line; draw each cell as one character")
    if len(rows) > 2 and is_mostly(down, STROKES) and not is_mostly(across, WALLS):
        return _strokes(rows)
    if is_mostly(across + down, "#") and not is_mostly(down, STROKES):
        return "#"
    wall = Counter(across + down).most_common(1)[0][0]
    if wall in WALLS and is_mostly(down, STROKES):
        return wall + "".join(set(down) & set(STROKES))
    if wall in FLOOR or not is_mostly(across + down, wall, 0.75):
        return ""
    rival = max(WALLS.replace(wall, "") + "@", key=marks.__getitem__)
    if wall == "*" and marks[rival] > 2 and not any(mark in FLOOR + "0" for mark in marks):
        raise AmbiguousWalls(rival, wall)  # with nothing else to be the floor, * may be
    if wall in WALLS:
        return wall
    # Any other character may as well be the floor around some obstacles.
    rivals = sum(marks[mark] for mark in WALLS)
    if len(rows) < 3 or rivals > 2 or _is_binary(marks) or marks.keys() == {wall}:
        return ""
    return wall


def _strokes(rows: list[str]) -> str:
    """A maze of `+`, `-` and `|`, or of box drawing. Its corners may be another character."""
    top, marks = rows[0].strip(), set("".join(rows))
    walls = marks & set(STROKES + "+-" + "=" * ("=" in top))
    if top[0] not in walls and top[0] not in "_-" and top.count(top[0]) > 1:
        if any(top[0] in row for row in rows if row.strip()[0] in STROKES):
            raise InputError(f"{top[0]!r} is both a corner and a cell here; draw the corners as +")
        walls.add(top[0])
    if not is_mostly(top, "".join(walls), 0.6) or top.count("- -") > 1:
        raise InputError(
            "these walls lie between the characters; redraw the maze so that each wall and "
            "corner is a character of its own, as in +--+ or ####"
        )
    return "".join(sorted(walls))


def _is_binary(marks: Counter[str]) -> bool:
    return bool(marks["0"] and marks["1"]) and marks["0"] + marks["1"] > 0.6 * marks.total()


def walls_of(rows: list[str]) -> str:
    """What draws the outline, or else is by far the commonest. A map may have no walls."""
    if walls := walls_of_outline(rows):
        return walls
    marks = Counter("".join(row.strip() for row in rows))
    if _is_binary(marks) and not any(marks[mark] > 2 for mark in WALLS):
        return _binary_wall(rows)
    has_floor = any(mark in marks for mark in FLOOR)
    outline = "".join(_outline(rows))
    edge, count = Counter(outline).most_common(1)[0]
    candidates = Counter({mark: marks[mark] for mark in WALLS})
    if (
        edge not in FLOOR + "0"
        and not edge.isalpha()
        and 2 * count > len(outline)
        and len(rows) > 2
        and (has_floor or marks["#"] < 3)  # or else the edge is the floor
    ):
        candidates[edge] = marks[edge]
    elif marks["@"] > 2:
        candidates["@"] = marks["@"]
    (wall, most), (rival, next_most) = candidates.most_common(2)
    if (wall, rival) == ("#", "*") and has_floor and most > max(2, next_most):
        return wall  # and * marks a route
    if most < 3 * next_most or (next_most > 2 and "*" in (wall, rival) and wall != "#"):
        raise AmbiguousWalls(wall, rival)
    if most and wall not in WALLS + "@":
        raise AmbiguousWalls(wall, rival) if next_most else AmbiguousWalls(wall)
    return wall if most else _no_walls(marks, rows)


def _no_walls(marks: Counter[str], rows: list[str]) -> str:
    """An open field; unless so much of it is one character that this may be a wall after all."""
    much = [
        mark
        for mark, count in marks.most_common(2)
        if mark not in FLOOR and count > max(2, marks.total() / 6)
    ]
    if much and len(rows) > 2 and len(set(map(len, rows))) == 1:
        raise AmbiguousWalls(*much)
    return ""


def _binary_wall(rows: list[str]) -> str:
    """It is 1 by custom, unless the drawing suggests that the 1s are the way through."""
    rows = [row.strip() for row in rows]
    across, down = _outline(rows)
    border = "".join({mark for mark in set(down) - set("01") if is_mostly(down, mark, 0.75)})
    if border:
        raise AmbiguousWalls("1" + border, "0" + border)
    outline = across + down
    inside = "".join(row[1:-1] for row in rows[1:-1])
    gaps = max(2, len(outline) // 6)
    if inside and outline.count("0") <= gaps:
        return "1"
    corner = [row[:_SAMPLE] for row in rows[:_SAMPLE]]
    zeros, ones = _pieces(corner, "1"), _pieces(corner, "0")
    # An open field of 0, with obstacles of 1 here and there, has 0 all round as well.
    if outline.count("1") <= gaps and is_mostly(inside, "1", 0.45) and ones <= zeros:
        return "0"
    if ones < zeros or (ones == zeros and rows[0][0] == rows[-1][-1] == "1"):
        raise AmbiguousWalls("1", "0")
    return "1"


def _pieces(rows: list[str], wall: str) -> int:
    """How many separate parts the floor would have. A maze's is mostly in one."""
    floor = {(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark != wall}
    count = 0
    while floor:
        count += 1
        reached = [floor.pop()]
        for x, y in reached:
            beside = floor & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
            floor -= beside
            reached += beside
    return count
