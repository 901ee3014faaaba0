"""Agents' shapes and glyphs: as one character each, or in blocks or dots once they are large."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sandbox.picture.cells.cells import INK, Cells, glyph_of
from sandbox.picture.cells.shares import lottery, topmost
from sandbox.picture.cells.styles import Placed
from sandbox.shapes import ARROW, CIRCLE, DOT, NO_SHAPE, RING, SQUARE, TRIANGLE

MARKS = "█●◆▲■✚○◇"  # what tells kinds apart where there is no colour
SHAPE_CHARS = "●•■●○▲↑"  # by the number of the shape
ARROWS = "→↘↓↙←↖↑↗"
LARGE = 3.5  # pixels across, from which a shape is more than a character
_SOLID = 9  # pixels across, from which blocks are fine enough for a point or a hole
_COVERINGS = 4  # of the picture, by large shapes; those that would pass it are drawn small


def arrows(directions: np.ndarray) -> np.ndarray:
    """The code point for each (across, down)."""
    eighths = np.round(np.arctan2(directions[:, 1], directions[:, 0]) / (np.pi / 4))
    return np.array([*map(ord, ARROWS)], np.uint32)[eighths.astype(np.intp) % 8]


def draw_characters(
    cells: Cells,
    placed: Placed,
    heights: np.ndarray,
    headings: np.ndarray,
    strings: Sequence[str],
    marked: bool,
) -> None:
    """Each agent's own glyph, or else its shape, or else if `marked` its kind's mark.

    Of several on one character, the highest shows.
    """
    on = np.flatnonzero(cells.shows(placed.x, placed.y))
    rows, columns = placed.y[on].astype(np.intp) >> 1, placed.x[on].astype(np.intp)
    top = topmost(rows * cells.columns + columns, heights[on])
    agents, headings, spots = (
        placed.agents.only(on[top]),
        headings[on[top]],
        (rows[top], columns[top]),
    )
    chars = np.array([*map(ord, SHAPE_CHARS)], np.uint32)[agents.shape]
    if marked:
        marks = np.array([*map(ord, MARKS)], np.uint32)[agents.kind % len(MARKS)]
        chars = np.where(agents.shape, chars, marks)
    pointing = ((agents.shape == ARROW) | (agents.shape == TRIANGLE)) & headings.any(axis=1)
    chars[pointing] = arrows(headings[pointing])
    own, wide = agents.glyph > 0, np.zeros(len(chars), bool)
    codes, which = np.unique(agents.glyph[own], return_inverse=True)
    table = np.array([glyph_of(strings[code]) for code in codes.tolist()], np.uint32).reshape(-1, 2)
    chars[own], wide[own] = table[which, 0], table[which, 1] == 2
    cells.glyphs[spots], cells.wide[spots] = chars, wide
    cells.glyph_colours[spots], cells.ids[spots] = agents.colour, agents.ids


def affordable(cells: Cells, across: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """The rows of as many large shapes as are worth drawing, the largest first."""
    if len(ids) > cells.ids.size / 2:
        return np.empty(0, np.intp)
    order = np.lexsort((lottery(ids), across))
    areas = np.minimum(across[order], cells.columns) * np.minimum(across[order], cells.rows * 2)
    return order[np.cumsum(areas) <= _COVERINGS * cells.blocks.size][::-1]


def draw_large(
    cells: Cells, placed: Placed, across: np.ndarray, headings: np.ndarray, style: str
) -> None:
    """Later ones on top. `across` is in pixels."""
    agents = placed.agents
    headed, round_ = (
        np.asarray(headings.any(axis=1)),
        np.isin(agents.shape, (NO_SHAPE, DOT, CIRCLE)),
    )
    upright_square = (agents.shape == SQUARE) & ~headings.all(axis=1)
    dotted = ~(round_ | upright_square) & (across < _SOLID)
    if style in ("blocks", "braille"):
        dotted[:] = style == "braille"
    angles = np.where(headed, np.arctan2(headings[:, 1], headings[:, 0]), -np.pi / 2)
    for fine, these in ((1, np.flatnonzero(~dotted)), (2, np.flatnonzero(dotted))):
        # A whole number of samples across and set squarely on them, a shape is the same anywhere.
        radius = np.round(across[these] * fine) / (2 * fine)
        x, y = (np.round((at[these] - radius) * fine) / fine + radius for at in placed[1:])
        reach = radius * np.where(headed[these], 1.42, 1)  # corners stick out when it turns
        down, along, whose = cells.within(x - reach, y - reach, x + reach, y + reach, fine)
        turns = (np.exp(-1j * angles[these]) / radius)[whose]
        points = ((along + 0.5) / fine - x[whose] + 1j * ((down + 0.5) / fine - y[whose])) * turns
        grain = 1 / (fine * radius[whose])
        on = _covers(agents.shape[these][whose], headed[these][whose], points, grain)
        down, along, whose = down[on], along[on], these[whose[on]]
        if fine == 1:
            cells.blocks[down, along] = agents.colour[whose] | INK
        else:
            cells.write_dots(down, along, agents.colour[whose])
        cells.ids[down // (2 * fine), along // fine] = agents.ids[whose]


def _covers(
    shape: np.ndarray, headed: np.ndarray, points: np.ndarray, grain: np.ndarray
) -> np.ndarray:
    """Whether each complex point is in a shape of radius 1, where samples are `grain` apart."""
    ahead, aside, away = points.real, np.abs(points.imag), np.abs(points)
    spoke = headed & (ahead > 0) & (aside <= np.maximum(0.12, grain * 0.55)) & (grain < 0.25)
    return np.select(
        [shape == SQUARE, shape == CIRCLE, shape == RING, shape == TRIANGLE, shape == ARROW],
        [
            np.maximum(np.abs(ahead), aside) <= 1,
            (away <= 1) & ~spoke,
            (away <= 1) & (spoke | (away >= 1 - np.maximum(0.3, grain * 1.1))),
            (aside <= (1 - ahead) * 0.42 + grain / 4) & (np.abs(ahead - 0.1) <= 0.9),
            (aside <= (1 - ahead) * 0.36 + grain / 4)
            & (np.abs(ahead) <= 1)
            & (ahead >= -0.4 - aside * 0.75),
        ],
        away <= 1,
    )
