"""Text laid over the world's picture, which is darkened behind it and shows as it is elsewhere."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip

from sandbox.picture.cells.cells import COVERED
from sandbox.tui.text import Row, literal
from sandbox.tui.theme import DARK, TEXT

_SPACE = ord(" ")
_CLEAR = 1 << 24  # in place of a background
_DARK, _TEXT = int(DARK[1:], 16), int(TEXT[1:], 16)


class Characters(NamedTuple):
    """Each is (rows, columns), of code points or packed colours."""

    chars: np.ndarray
    fg: np.ndarray
    bg: np.ndarray

    @classmethod
    def blank(cls, rows: int, columns: int) -> Characters:
        return cls(*(np.full((rows, columns), each, "<u4") for each in (_SPACE, _DARK, _DARK)))

    def part(self, region: Region) -> Characters:
        """Blank wherever the region sticks out."""
        rows, columns = self.chars.shape
        placed = Region(-region.x, -region.y, columns, rows)
        return Characters.blank(region.height, region.width).with_part(placed, self)

    @classmethod
    def of_row(cls, row: Row, width: int) -> Characters:
        segments = tuple(Segment(literal(text), Style.parse(style)) for text, style in row)
        chars, fg, _ = _row(segments, _DARK, width)[:, None]
        return cls(chars, fg, np.full_like(fg, _DARK))

    def put(self, region: Region, part: Characters) -> None:
        rows, columns = self.chars.shape
        shared = region.intersection(Region(0, 0, columns, rows))
        if shared.area:
            for to, given in zip(self, part, strict=True):
                to[_slices(shared)] = given[_slices(shared.translate(-region.offset))]

    def with_part(self, region: Region, part: Characters) -> Characters:
        whole = Characters(*(each.copy() for each in self))
        whole.put(region, part)
        _blank_halves(whole.chars)
        return whole


def _slices(region: Region) -> tuple[slice, slice]:
    return slice(*region.line_span), slice(*region.column_span)


def _blank_halves(chars: np.ndarray) -> None:
    """Half of a wide glyph would push the rest of its row along."""
    wide = [each for each in np.unique(chars[chars > 0x10FF]).tolist() if cell_len(chr(each)) == 2]
    left, right = np.isin(chars, wide), chars == COVERED
    whole = left[:, :-1] & right[:, 1:]
    left[:, :-1] &= ~whole
    right[:, 1:] &= ~whole
    chars[left | right] = _SPACE


def _packed(colour: Color | None, otherwise: int) -> int:
    return int.from_bytes(bytes(colour.get_truecolor())) if colour else otherwise


@lru_cache(maxsize=512)
def _row(segments: tuple[Segment, ...], ground: int, width: int) -> np.ndarray:
    """(3, width), as in `Characters`. A cell holds one code point, so combining marks are lost."""
    cells: list[tuple[int, int, int]] = []
    for text, style, _ in segments:
        style = style or Style()
        fg, bg = _packed(style.color, _TEXT), _packed(style.bgcolor, ground)
        fg, bg = (bg, fg) if style.reverse else (fg, _CLEAR if bg == ground else bg)
        cells += [(at, fg, bg) for char in text for at in (ord(char), COVERED)[: cell_len(char)]]
    return np.array([*cells, *[(_SPACE, _TEXT, _CLEAR)] * width][:width], "<u4").T


def _darkened(world: Characters) -> np.ndarray:
    """A quarter of each cell's mean colour: even over white, the faintest text can be read."""
    fg = np.where(world.chars > _SPACE, world.fg, world.bg)
    return (fg >> 3 & 0x1F1F1F) + (world.bg >> 3 & 0x1F1F1F)


def laid_over(world: Characters, text: list[Strip], ground: Style) -> Characters:
    """Each row covers the picture up to a cell past its end. `ground` counts as no background."""
    width, clear = world.chars.shape[1], _packed(ground.bgcolor, _DARK)
    chars, fg, bg = np.stack([_row(tuple(strip), clear, width) for strip in text], axis=1)
    inked = (chars != _SPACE) | (bg != _CLEAR)
    covered = np.logical_or.accumulate(inked[:, ::-1], axis=1)[:, ::-1]
    covered = np.hstack([covered[:, :1], covered[:, :-1]])
    over = chars, fg, np.where(bg == _CLEAR, _darkened(world), bg)
    whole = Characters(*(np.where(covered, *pair) for pair in zip(over, world, strict=True)))
    _blank_halves(whole.chars)
    return whole
