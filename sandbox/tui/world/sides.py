"""The two pictures of a split stage as one, each under its heading."""

from __future__ import annotations

from textual.geometry import Offset, Region

from sandbox.live.messages import Frame, LeftSide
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


def side_by_side(frame: Frame, columns: int) -> Picture | None:
    """Only its characters and colours. None unless the stage is split."""
    if not (frame.left and frame.left.picture and frame.picture):
        return None
    rows, width = frame.picture.chars.shape
    whole = Characters.blank(rows + 1, max(columns, 2 * width + 1))
    headings = _left_heading(frame.left, frame.tick, width), _right_heading(frame.left, width)
    for x, picture, heading in zip(
        (0, width + 1), (frame.left.picture, frame.picture), headings, strict=True
    ):
        whole.put(Region(x, 0, width, 1), Characters.of_row(heading, width))
        whole.put(Region(x, 1, width, rows), Characters(picture.chars, picture.fg, picture.bg))
    whole.chars[:, width], whole.fg[:, width] = ord("│"), int(FAINT[1:], 16)
    return Picture(*whole)


def within_a_side(frame: Frame, spot: Offset) -> tuple[Offset, Picture | None]:
    if not (frame.left and frame.picture):
        return spot, None
    across = frame.picture.chars.shape[1] + 1
    if spot.x < across:
        return spot - Offset(0, 1), frame.left.picture
    return spot - Offset(across, 1), frame.picture
