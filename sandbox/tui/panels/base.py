"""The two shapes most regions take: some rows made from a frame, and a list with a cursor."""

from __future__ import annotations

import time
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from sandbox.live.messages import Frame
from sandbox.live.own_faults import OwnFaults
from sandbox.tui.feed import PATIENCE, Say
from sandbox.tui.text import Row, literal
from sandbox.tui.theme import BAD

Hint = tuple[str, str]  # a key, and what it does
S = TypeVar("S", bound=Struct)

MOVES = [
    Binding("up", "move(-1)"),
    Binding("down", "move(1)"),
    Binding("pageup", "move(-8)"),
    Binding("pagedown", "move(8)"),
]


@lru_cache(maxsize=2048)
def _over(base: Style, style: str) -> Style:
    return base + Style.parse(style) if style else base


class RowWidget(Widget):
    """Subclasses give `rows`. The screen is touched only where those change."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.frame = Frame()
        self.top = 0  # the first row in sight
        self._rows: list[Row] = []
        self._base, self._width = Style(), 0
        self._faults = OwnFaults(lambda text: self.post_message(Say(text, "error")), "the view")

    def rows(self, width: int) -> list[Row]:
        raise NotImplementedError

    def _rows_or_apology(self, width: int) -> list[Row]:
        with self._faults.survived():
            return self.rows(width)
        return [[("This cannot be drawn.", BAD)]]

    def show(self, frame: Frame) -> None:
        self.frame = frame
        self.redraw()

    def redraw(self) -> None:
        if not self.size.width:
            return
        rows = self._rows_or_apology(self.size.width)
        before, self._rows = self._rows, rows
        if len(rows) != len(before):
            self.scroll_rows(0)
            self.refresh(layout=True)
            return
        width, height = self.size
        in_sight = range(self.top, min(self.top + height, len(rows)))
        if changed := [y - self.top for y in in_sight if rows[y] != before[y]]:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def scroll_rows(self, by: int) -> None:
        top = max(min(self.top + by, len(self._rows) - self.size.height), 0)
        if top != self.top:
            self.top = top
            self.refresh()

    def on_resize(self) -> None:
        self.redraw()
        self.scroll_rows(0)

    def on_show(self) -> None:
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(1)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-1)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(len(self._rows_or_apology(width)), 1)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base, self._width = self.rich_style, self.size.width  # too slow to ask for each row
        with self._faults.survived():
            return super().render_lines(crop)
        return [Strip.blank(crop.width, self._base)] * crop.height

    def render_line(self, y: int) -> Strip:
        base, at = self._base, y + self.top
        row = self._rows[at] if at < len(self._rows) else []
        segments = [Segment(literal(text), _over(base, style)) for text, style in row if text]
        return Strip(segments).adjust_cell_length(self._width, base)


class Expected:
    """What the user has just set in the parts of a frame. It shows until frames catch up."""

    def __init__(self, widget: RowWidget) -> None:
        self._widget = widget
        self._values: dict[tuple[Hashable, str], tuple[Any, float]] = {}  # and until when

    def set(self, key: Hashable, **fields: Any) -> None:
        until = time.monotonic() + PATIENCE
        self._values |= {(key, name): (value, until) for name, value in fields.items()}
        self._widget.redraw()
        self._widget.set_timer(PATIENCE * 1.1, self._widget.redraw)

    def clear(self) -> None:
        self._values = {}

    def over(self, key: Hashable, part: S) -> S:
        now = time.monotonic()
        self._values = {at: each for at, each in self._values.items() if each[1] > now}
        fields = {name: value for (of, name), (value, _) in self._values.items() if of == key}
        return replace(part, **fields) if fields else part


class Panel(RowWidget, can_focus=True):
    """A box that scrolls. `rows` may fill `items` with the rows of each place for the cursor."""

    DEFAULT_CSS = "Panel { border-subtitle-color: $warning; border-subtitle-style: bold; }"
    HINTS: tuple[Hint, ...] = ()
    BINDINGS = [*MOVES, Binding("enter", "choose")]

    @dataclass
    class Chosen(Message):
        panel: Panel

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.items: list[range] = []
        self.cursor = 0
        self._arrows = ""

    @property
    def hints(self) -> tuple[Hint, ...]:
        return self.HINTS

    def heights(self, width: int) -> tuple[int, int]:
        """The fewest rows in which it shows everything, and the most that it can use."""
        count = len(self.rows(width))
        return count, count

    def heights_or_few(self, width: int) -> tuple[int, int]:
        with self._faults.survived():
            return self.heights(width)
        return 1, 1

    def scroll_rows(self, by: int) -> None:
        super().scroll_rows(by)
        below = self.top + self.size.height < len(self._rows)
        arrows = "↑" * bool(self.top) + "↓" * below
        if arrows != self._arrows:
            self._arrows, self.border_subtitle = arrows, arrows and f"{arrows} more"

    def highlight(self, item: int, style: str) -> str:
        # Reversed, so that it shows without colour too.
        return f"{style} bold reverse" if self.has_focus and item == self.cursor else style

    def action_move(self, by: int) -> None:
        cursor = max(min(self.cursor + by, len(self.items) - 1), 0)
        if cursor == self.cursor:
            self.scroll_rows(by)
            return
        self.cursor = cursor
        self._scroll_to_cursor()
        self.redraw()
        self.post_message(self.Moved())

    def _scroll_to_cursor(self) -> None:
        for rows in self.items[self.cursor : self.cursor + 1]:
            self.scroll_rows(
                min((rows.start if self.cursor else 0) - self.top, 0)
            )  # with a heading
            self.scroll_rows(max(rows.stop - self.top - self.size.height, 0))

    def on_resize(self) -> None:
        self.redraw()
        if self.has_focus:
            self._scroll_to_cursor()

    def action_choose(self) -> None:
        self.post_message(self.Chosen(self))

    def double_clicked(self, event: events.Click) -> None:
        self.action_choose()

    def item_at(self, event: events.MouseEvent) -> int | None:
        at = event.get_content_offset(self)
        row = None if at is None else at.y + self.top
        return next((item for item, rows in enumerate(self.items) if row in rows), None)

    def on_click(self, event: events.Click) -> None:
        if (item := self.item_at(event)) is not None:
            self.cursor = item
            self.redraw()
            self.post_message(self.Moved())
            if event.chain == 2:
                self.double_clicked(event)

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.redraw()
