"""The lines of a change, for a few seconds in a corner of the world."""

from __future__ import annotations

from pathlib import PurePath

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.timer import Timer

from sandbox.live.messages import ChangedText
from sandbox.picture.listing import listing
from sandbox.tui.colouring import FLASH, FLASH_STEP, coloured, is_toml, tint
from sandbox.tui.text import Row, at_most, cut, folded, literal, width_of
from sandbox.tui.theme import BAD, COMMENT, GOOD, TEXT
from sandbox.tui.world.canvas import Canvas

SECONDS, SECONDS_IN_FULL_SCREEN = 4.0, 8.0
_GUTTER = 7

_Marked = tuple[str, Row]  # with a `ListedLine`'s mark


def _rows(change: ChangedText, context: int, width: int) -> list[_Marked]:
    colours = coloured("\n".join(change.source.splitlines()), is_toml(change.file))
    title = [(f" {PurePath(change.file).name}", f"bold {TEXT}"), (f" {change.note}", COMMENT)]
    rows, last = [(" ", cut(title, width))], None
    for mark, number, text in listing(change.before, change.source, context):
        if number and last and number > last + 1 and context:
            rows.append((" ", [("   ⋮", COMMENT)]))
        gutter = [(f"{number or '':>4} ", COMMENT), (f"{mark} ", GOOD if number else BAD)]
        code = colours[number - 1] if number else [(text, BAD)]
        parts = folded(gutter + code, width, _GUTTER + 2)
        rows += [(mark, part) for part in at_most(3, parts, width)]
        last = number or last
    return rows


class ChangedLines:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self._rows: list[_Marked] = []
        self._timer: Timer | None = None

    def show(self, changes: list[ChangedText], full_screen: bool) -> None:
        """An audience has more of the code around each change, and for longer."""
        width, height = self._canvas.size
        most = max(height // (2 if full_screen else 3), 3)
        for context in (2, 1, 0) if full_screen else (0,):
            rows = [row for change in changes for row in _rows(change, context, width - 1)]
            if len(rows) <= most:
                break
        else:
            rows = [row for row in rows if row[0] != "-"] if _adds(rows) else rows
        if len(rows) > most:
            rows[most - 1 :] = [(" ", [(f"   ⋮ {len(rows) - most + 1} more", COMMENT)])]
        self._rows = rows
        self._fade(0, SECONDS_IN_FULL_SCREEN if full_screen else SECONDS)

    def clear(self) -> None:
        if self._rows:
            self._rows = []
            self._canvas.show_in_corner([])

    def _fade(self, step: int, seconds: float) -> None:
        if self._timer:
            self._timer.stop()
        if not self._rows:
            return
        width = max(width_of(row) for _, row in self._rows) + 1
        backs = {"+": tint(GOOD, FLASH[step]), "-": tint(BAD, FLASH[step] / 2), " ": None}
        strips = [_strip(row, backs[mark], width) for mark, row in self._rows]
        self._canvas.show_in_corner(strips)
        if step + 1 < len(FLASH):
            later = seconds - FLASH_STEP
            self._timer = self._canvas.set_timer(FLASH_STEP, lambda: self._fade(step + 1, later))
        else:
            self._timer = self._canvas.set_timer(seconds, self.clear)


def _adds(rows: list[_Marked]) -> bool:
    return any(mark == "+" for mark, _ in rows)


def _strip(row: Row, back: str | None, width: int) -> Strip:
    ground = Style(bgcolor=back)
    segments = [Segment(literal(text), ground + Style.parse(style)) for text, style in row]
    # The last cell is no space, so that the picture is darkened behind the whole row.
    return Strip([*segments, Segment(" " * (width - width_of(row) - 1) + "\xa0", ground)], width)
