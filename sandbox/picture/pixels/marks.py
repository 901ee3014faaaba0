"""How large each agent is drawn in pixels, and as what."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.picture import palette
from sandbox.picture.pixels.raster import CELL, Marks
from sandbox.picture.scene import DOT_SIZE, VisibleAgents
from sandbox.shapes import DOT, NO_SHAPE, TRIANGLE

if TYPE_CHECKING:
    from PIL.Image import Image

SIDE = 640  # pixels along a picture's longer side, unless it is given a size
# Across, in pixels of such a picture. A crowd's agents are smaller, so that they stay apart.
LARGEST_DOT, SMALLEST_DOT, SMALLEST_POINTED, SMALLEST_SIZED = 24, 3, 8, 1.5
SMALLEST_GLYPH, LARGEST_GLYPH, MOST_GLYPHS = 9, 400, 10_000
GAP_FROM = 12  # pixels to a cell, at which neighbours are set apart so that they can be counted


def unit_of(size: Sequence[int]) -> float:
    """What lines and the smallest marks grow by, in a picture of that size."""
    return max(max(size) / SIDE, 1.0)


def marks_of(
    agents: VisibleAgents, x: np.ndarray, y: np.ndarray, scale: float, room: float, unit: float
) -> Marks:
    """`scale` is the pixels to a cell, and `room` the pixels that these agents have between them.

    Those that have no shape are dots.
    """
    spacing = math.sqrt(room / max(len(x), 1))
    least = min(SMALLEST_DOT * unit, 0.45 * spacing)
    plain = min(max(0.8 * scale, least), LARGEST_DOT * unit, 0.7 * spacing)
    if not agents.shape.any():
        return Marks(x, y, plain / 2, DOT, agents.colour)
    pointed = min(SMALLEST_POINTED * unit, 0.8 * spacing)
    shape, size = agents.shape, agents.size
    if len(x) and shape.min() == shape.max() and size.min() == size.max():
        shape, size = shape[:1], size[:1]  # a crowd is mostly all alike
    floor = np.where(shape >= TRIANGLE, pointed, least)
    if (chosen := (size != 1) & (size != DOT_SIZE)).any():
        kinds = agents.kind[: len(size)]
        floor[np.isin(kinds, kinds[chosen])] = min(SMALLEST_SIZED * unit, least)
    across = np.where(shape == NO_SHAPE, plain, np.maximum(size * scale, floor))
    dx, dy = agents.heading[:, 0], agents.heading[:, 1] if agents.heading.shape[1] > 1 else 0.0
    return Marks(
        x, y, across.squeeze() / 2, np.maximum(shape, DOT).squeeze(), agents.colour, dx, dy
    )


def cell_side(scale: float, density: float, unit: float) -> float:
    """Of the square for an agent on a grid, which has `density` agents to a cell, seen or not."""
    if scale >= GAP_FROM:
        return scale - round(scale / 16)
    if scale >= 1:
        return scale
    side = max(scale, min(SMALLEST_DOT * unit, 0.45 * scale / math.sqrt(density or 1)))
    return side if side < 1 else round(side)  # or their sizes would beat against the pixels


def as_cells(marks: Marks, agents: VisibleAgents, wide: float, high: float) -> Marks:
    """With a box for each agent that has no shape."""
    # Nudged, so that an edge on the middle of a pixel falls to one side for both its cells.
    boxes = marks._replace(x=marks.x - 1e-3, y=marks.y - 1e-3, radius=wide / 2, outline=CELL)
    boxes = boxes._replace(dy=high / 2)
    if not agents.shape.any():
        return boxes
    plain = agents.shape == NO_SHAPE
    return Marks(*(np.where(plain, *pair) for pair in zip(boxes, marks, strict=True)))


def glyphs_in(agents: VisibleAgents, strings: Sequence[str]) -> dict[int, str]:
    """By code, unless there are too many to write."""
    codes = agents.glyph[agents.glyph > 0] if agents.glyph.any() else agents.glyph[:0]
    if len(codes) > MOST_GLYPHS:
        return {}
    return {code: strings[code][:1] for code in np.unique(codes).tolist()}


def are_written(agents: VisibleAgents, glyphs: dict[int, str], scale: float) -> np.ndarray:
    """A mask. A shape comes before a glyph."""
    if not glyphs or scale < SMALLEST_GLYPH:
        return np.zeros(len(agents.ids), bool)
    return (agents.glyph > 0) & (agents.shape == NO_SHAPE)


def write_glyphs(
    image: Image, agents: VisibleAgents, x: Any, y: Any, glyphs: dict[int, str], scale: float
) -> None:
    colours, side = palette.unpack(agents.colour).tolist(), min(round(scale), LARGEST_GLYPH)
    for code, colour, across, down in zip(agents.glyph.tolist(), colours, x, y, strict=True):
        mask = _mask(glyphs[code], side)
        corner = round(across - mask.width / 2), round(down - mask.height / 2)
        image.paste(tuple(colour), corner, mask)


@lru_cache(maxsize=256)
def _mask(char: str, side: int) -> Image:
    """Pillow's own font has only ASCII, so any other character is a dot."""
    from PIL import Image, ImageDraw, ImageFont

    fine = 4 * side
    mask = Image.new("L", (2 * fine, 2 * fine))
    if "!" <= char <= "~":
        font = ImageFont.load_default(fine)
        ImageDraw.Draw(mask).text((fine, fine), char, 255, font, "mm", stroke_width=fine // 32)
    else:
        ImageDraw.Draw(mask).ellipse([fine * 0.72] * 2 + [fine * 1.28] * 2, 255)
    return mask.crop(mask.getbbox()).reduce(4)
