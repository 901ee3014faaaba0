"""The two pictures of a split stage as one, each under its heading."""

from __future__ import annotations

import numpy as np
from textual.geometry import Offset, Region

from sandbox.live.messages import Frame, LeftSide
from sandbox.picture.camera import is_tall
from sandbox.picture.records import Picture
from sandbox.tui.text import Row, cut, first_that_fits
from sandbox.tui.theme import BAD, DIFFERENT, FAINT, GOOD, MUTED, TEXT
from sandbox.tui.world.overlay import Characters

NOT_SPLIT = "The stage is not split; | does that."


def _fewer(words: list[str]) -> list[str]:
    """All of them, then fewer and fewer."""
    return [", ".join(words[:end]) + " …" * (end < len(words)) for end in range(len(words), 0, -1)]


def _edits(left: LeftSide, side: int) -> list[Row]:
    return [[(f" · {text}", TEXT)] for text in _fewer([f"{e[0]} {e[side]}" for e in left.edits])]


def _left_heading(left: LeftSide, tick: int, width: int) -> Row:
    name = [(" unchanged", f"bold {TEXT}")]
    if left.tick != tick:
        return cut([*name, (f" · ended at tick {left.tick:,}: {left.ended}", BAD)], width)
    since = [(f" since tick {left.since:,}", MUTED)]
    forms = [name + more + edits for edits in _edits(left, 1) for more in (since, [])]
    return first_that_fits(width, *forms, name + since, name)


def _right_heading(left: LeftSide, width: int) -> Row:
    name, edits = [(" edited", f"bold {TEXT}")], _edits(left, 2)
    if left.first_difference is None:
        states = [[(" · the same so far", GOOD)], [(" · same", GOOD)]]
    else:
        first = [(f" · ≠ from tick {left.first_difference:,}", DIFFERENT)]
        agents = [(f", {left.agents:,} agent{'s' * (left.agents != 1)}", DIFFERENT)]
        agents *= bool(left.agents)
        states = [first + agents, first]
    named = [states[0] + [(f": {text}", MUTED)] for text in _fewer(left.names)]
    forms = [name + each + state for each in edits[:1] for state in (*named, *states)]
    return first_that_fits(width, *forms, *(name + state for state in (*named, *states)), name)


def _second_corner(frame: Frame) -> Offset:
    """Where the right side's heading begins."""
    assert frame.picture and frame.camera
    rows, columns = frame.picture.chars.shape
    return Offset(0, rows + 1) if is_tall(frame.camera) else Offset(columns + 1, 0)


def both_pictures(frame: Frame) -> Picture | None:
    """Only its characters and colours. None unless the stage is split."""
    if not (frame.left and frame.left.picture and frame.picture and frame.camera):
        return None
    (rows, width), second = frame.picture.chars.shape, _second_corner(frame)
    whole = Characters.blank(frame.camera.rows, frame.camera.columns)
    for (x, y), picture, heading in (
        (Offset(0, 0), frame.left.picture, _left_heading(frame.left, frame.tick, width)),
        (second, frame.picture, _right_heading(frame.left, width)),
    ):
        whole.put(Region(x, y, width, 1), Characters.of_row(heading, width))
        whole.put(Region(x, y + 1, width, rows), Characters(picture.chars, picture.fg, picture.bg))
    rule = np.s_[:, width : second.x]
    whole.chars[rule], whole.fg[rule] = ord("│"), int(FAINT[1:], 16)
    return Picture(*whole)


def within_a_side(frame: Frame, spot: Offset) -> tuple[Offset, Picture | None]:
    if not (frame.left and frame.picture):
        return spot, None
    second, heading = _second_corner(frame), Offset(0, 1)
    if spot.y < second.y if second.y else spot.x < second.x:
        return spot - heading, frame.left.picture
    return spot - second - heading, frame.picture
