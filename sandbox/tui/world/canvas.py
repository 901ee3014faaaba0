"""The world's picture: arrays of characters and colours, turned into what a terminal reads."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len
from rich.color import Color, ColorSystem
from rich.console import COLOR_SYSTEMS, Console
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from sandbox.picture.cells.cells import COVERED
from sandbox.picture.records import Picture
from sandbox.tui.world.overlay import Characters, laid_over

LONGEST_CODE = len("\x1b[38;2;255;255;255m")


@lru_cache(maxsize=8192)
def _colour(packed: int) -> Color:
    return Color.from_rgb(packed >> 16, packed >> 8 & 255, packed & 255)


@lru_cache(maxsize=8192)
def _style(fg: int, bg: int) -> Style:
    return Style.from_color(_colour(fg), _colour(bg))


@lru_cache(maxsize=16384)
def _code(packed: int, foreground: bool, system: ColorSystem) -> str:
    return f"\x1b[{';'.join(_colour(packed).downgrade(system).get_ansi_codes(foreground))}m"


def _carried(colours: np.ndarray, matters: np.ndarray) -> np.ndarray:
    """Where a colour does not matter, the one before it: runs grow longer."""
    columns = np.where(matters, np.arange(colours.shape[1]), 0)
    return np.take_along_axis(colours, np.maximum.accumulate(columns, axis=1), axis=1)


def _starts(colours: np.ndarray) -> np.ndarray:
    return np.diff(colours.astype(np.int64), axis=-1, prepend=-1) != 0


def _codes(colours: np.ndarray, foreground: bool, system: ColorSystem) -> np.ndarray:
    """(rows, columns, LONGEST_CODE) code points that set each new colour; 0 where there is none."""
    starts = _starts(colours)
    used, which = np.unique(colours[starts], return_inverse=True)
    table = ["", *(_code(colour, foreground, system) for colour in used.tolist())]
    rows = np.zeros(colours.shape, np.intp)
    rows[starts] = which + 1
    return np.array(table, f"<U{LONGEST_CODE}").view("<u4").reshape(-1, LONGEST_CODE)[rows]


def _text(points: np.ndarray) -> str:
    return points[points != COVERED].tobytes().decode("utf-32-le")


class _EncodedStrip(Strip):
    """A strip that already has its escape codes.

    A crowd gives nearly every character its own colours, and a Segment for each would take longer
    than a frame. So they are made only if something cuts into the row, such as a dialog.
    """

    def __init__(self, written: str, chars: np.ndarray, fg: np.ndarray, bg: np.ndarray) -> None:
        super().__init__((), len(chars))
        del self._segments
        self.written, self._cells = written, (chars, fg, bg)

    def __getattr__(self, name: str) -> list[Segment]:
        if name != "_segments":
            raise AttributeError(name)
        chars, fg, bg = self._cells
        starts = np.flatnonzero(_starts(fg) | _starts(bg)).tolist()
        text = chars.tobytes().decode("utf-32-le")
        runs = (text[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True))
        styles = map(_style, fg[starts].tolist(), bg[starts].tolist())
        self._segments = list(map(Segment, (run.replace(chr(COVERED), "") for run in runs), styles))
        return self._segments

    def render(self, console: Console) -> str:
        return f"{self.written}\x1b[0m"


def _encoded(block: Characters, console: Console) -> tuple[list[str], list[Strip]]:
    chars, system = block.chars, COLOR_SYSTEMS[console.color_system or "truecolor"]
    fg, bg = _carried(block.fg, chars > ord(" ")), _carried(block.bg, chars != COVERED)
    points = np.dstack([_codes(fg, True, system), _codes(bg, False, system), chars])
    written = [_text(row) for row in points]
    return written, list(map(_EncodedStrip, written, chars, fg, bg))


def _joined(text: Strip, chars: np.ndarray) -> Strip:
    end = cell_len(words) + 1 if (words := text.text.rstrip()) else 0
    rest = Strip([Segment(_text(chars), Style())]).crop(end, len(chars))
    return Strip.join([text.crop(0, end), rest])


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._picture: Picture | None = None
        self._corner: list[Strip] = []
        self._shown = Characters.blank(0, 0)
        self._written: list[str] = []
        self._strips: list[Strip] = []

    def show(self, picture: Picture) -> None:
        if picture is not self._picture:
            self._picture = picture
            self._paint()

    def show_in_corner(self, text: list[Strip]) -> None:
        """Over the picture, at the bottom right, and clear of the news line."""
        self._corner = text
        self._paint()

    def behind(self, text: list[Strip], region: Region, ground: Style) -> list[Strip]:
        """Another widget's rows at that region of the screen, with the picture for their ground."""
        if not region.area:
            return text
        under = self._shown.part(region.translate(-self.region.offset))
        if self.app.no_color:  # the text keeps its styles, since the cursor is one
            return list(map(_joined, text, under.chars))
        return _encoded(laid_over(under, text, ground), self.app.console)[1]

    def _paint(self) -> None:
        if (picture := self._picture) is None:
            return
        shown = Characters(picture.chars.astype("<u4"), picture.fg, picture.bg)
        if corner := self._corner:
            (rows, columns), width = shown.chars.shape, corner[0].cell_length
            region = Region(columns - width, rows - len(corner) - 1, width, len(corner))
            shown = shown.with_part(region, laid_over(shown.part(region), corner, Style()))
        self._shown, before = shown, self._written
        if self.app.no_color:
            self._written = [_text(row) for row in shown.chars]
            self._strips = [Strip([Segment(text, Style())]) for text in self._written]
        else:
            self._written, self._strips = _encoded(shown, self.app.console)
        if len(before) != len(self._written):
            self.refresh()
        elif changed := [y for y, row in enumerate(before) if row != self._written[y]]:
            self.refresh(Region(0, changed[0], self.size.width, changed[-1] + 1 - changed[0]))

    def render_lines(self, crop: Region) -> list[Strip]:
        # The canvas has no border or tint, so it skips the passes that would apply them.
        width, blank = self.size.width, Style() if self.app.no_color else self.rich_style
        strips = [self._strips[y] if y < len(self._strips) else Strip([]) for y in crop.line_range]
        # Until the next frame, a resized canvas shows the last one cut or padded.
        strips = [
            s if s.cell_length == width else s.adjust_cell_length(width, blank) for s in strips
        ]
        return strips if crop.width == width else [s.crop(crop.x, crop.right) for s in strips]

    def render_line(self, y: int) -> Strip:
        return self.render_lines(Region(0, y, self.size.width, 1))[0]


# Textual takes a widget's styles from the first of its bases that is one.
if TYPE_CHECKING:
    _ForAWidget = Widget
else:
    _ForAWidget = object


class SeeThrough(_ForAWidget):
    """While it has a canvas, that shows wherever the widget has only its own background."""

    canvas: Canvas | None = None

    def render_lines(self, crop: Region) -> list[Strip]:
        # Whenever the canvas is painted again, so is whatever lies over it.
        strips = super().render_lines(crop)
        if self.canvas is None:
            return strips
        return self.canvas.behind(strips, crop.translate(self.region.offset), self.rich_style)
