"""How the text is drawn: its colours, changed lines, values, errors, matches and completions."""

from __future__ import annotations

from collections.abc import Callable

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.cache import LRUCache
from textual.geometry import Offset
from textual.strip import Strip
from textual.timer import Timer

from sandbox.repl.showing import literal
from sandbox.tui import text as rows
from sandbox.tui.colouring import FLASH, FLASH_STEP, coloured, tint
from sandbox.tui.panels.problems import VALUE
from sandbox.tui.panes.editor.completing import Completer, Offer
from sandbox.tui.panes.editor.typing_area import TypingArea
from sandbox.tui.text import Row
from sandbox.tui.theme import ACCENT, BAD, COMMENT, TEXT, WARNING
from sandbox.tui.world.canvas import SeeThrough

LIST_ROWS, LIST_COLUMNS = 6, 56  # of completions, at most
_SHORTEST_MESSAGE = 16  # cells
VALUE_GAP = 2
_LIST, _LIST_CHOSEN, _MATCH = tint(TEXT, 0.14), tint(ACCENT, 0.35), tint(WARNING, 0.3)


def _strip(row: Row, ground: Style) -> Strip:
    return Strip(Segment(rows.literal(text), ground + Style.parse(style)) for text, style in row)


def _with(strip: Strip, x: int, part: Strip) -> Strip:
    rest = strip.crop(x + part.cell_length, strip.cell_length)
    return Strip.join([strip.crop(0, x), part, rest]).crop(0, strip.cell_length)


class CodeArea(SeeThrough, TypingArea):
    DEFAULT_CSS = f"""
    CodeArea {{ height: 1fr; padding: 0; scrollbar-size: 0 1; background: $background; }}
    CodeArea .text-area--gutter {{ color: {COMMENT} 70%; }}
    CodeArea .text-area--selection {{ color: $foreground; background: $primary 45%; }}
    """

    def __init__(self, completer: Completer, save: Callable[[], None]) -> None:
        self.toml = False
        self._colours: list[Row] | None = None
        self._drawn: LRUCache[tuple[object, ...], Strip] = LRUCache(512)
        self._matches: dict[int, list[tuple[int, int]]] = {}
        self._errors: dict[int, tuple[str, bool]] = {}
        self._changed: dict[int, str] = {}
        self._values: dict[int, str] = {}
        self._flash = len(FLASH)  # the step that it has reached
        self._fading: Timer | None = None
        super().__init__(completer, save)

    def notify_style_update(self) -> None:
        self._drawn.clear()
        super().notify_style_update()

    def on_resize(self) -> None:
        """Textual wraps the text afresh only now, and may have painted it at the new size."""
        self.refresh()

    def update_suggestion(self) -> None:
        """Textual calls this after every change to the text."""
        self._colours, self._values = None, {}

    def mark_matches(self, matches: dict[int, list[tuple[int, int]]]) -> None:
        """By row, the columns at which each starts and ends."""
        if matches != self._matches:
            self._matches = matches
            self.notify_style_update()  # which drops the lines that were drawn
            self.refresh()

    def mark_errors(self, errors: dict[int, tuple[str, bool]]) -> None:
        """By row, a message, and whether the line is still as it was when it failed."""
        if errors != self._errors:
            self._errors = errors
            self.refresh()

    def mark_values(self, values: dict[int, str]) -> None:
        """By row, what each line that runs gives. They go with any change to the text."""
        if values != self._values:
            self._values = values
            self.refresh()

    def mark_changes(self, colours: dict[int, str], flash: bool = False) -> None:
        """The flash fades, and leaves a bar beside each row."""
        if flash or colours != self._changed:
            self._changed = colours
            self.refresh()
        if flash:
            self._fade(0)

    def _fade(self, step: int) -> None:
        if self._fading:
            self._fading.stop()
        self._flash = step
        self.refresh()
        if step < len(FLASH):
            self._fading = self.set_timer(FLASH_STEP, lambda: self._fade(step + 1))

    def spells_out(self, row: int | None) -> bool:
        """Whether all of that row's error can be seen beside it. An edit may have just cut it."""
        if row is None or row not in self._errors or row >= self.document.line_count:
            return False
        message, stands = self._errors[row]
        x, y = self.wrapped_document.location_to_offset((row, len(self.document[row])))
        fits = (
            x + cell_len(message) + 4 <= self.wrap_width and self.wrap_width - x > _SHORTEST_MESSAGE
        )
        return stands and fits and 0 <= y - self.scroll_offset.y < self.size.height

    def bring_into_sight(self, row: int) -> None:
        """Without moving the cursor."""
        y = self.wrapped_document.location_to_offset((row, 0)).y
        if not 0 <= y - self.scroll_offset.y < self.size.height - 1:
            self.scroll_to(y=max(y - self.size.height // 3, 0), animate=False)

    def _coloured(self, row: int) -> Row:
        if self._colours is None:
            self._colours = coloured(self.text, self.toml)
        return self._colours[row]

    def get_line(self, line_index: int) -> Text:
        plain = self.document[line_index]
        line = Text.assemble(*self._coloured(line_index), end="", no_wrap=True)
        if not plain.isprintable():  # one cell for one character, or the cursor strays
            line.plain = "".join(c if c == "\t" or c == literal(c) else "�" for c in plain)
        for start, end in self._matches.get(line_index, ()):
            line.stylize(f"underline {WARNING} on {_MATCH}", start, end)
        return line

    def render_line(self, y: int) -> Strip:
        wrapped, at = self.wrapped_document, y + self.scroll_offset.y
        if at >= wrapped.height:
            strip = super().render_line(y)
        else:
            row, column = wrapped.offset_to_location(Offset(0, at))
            strip = self._unmarked(y, row, column)
            if row in self._values:
                strip = self._with_values(strip, row, at)
            if row in self._errors:
                strip = self._with_error(strip, *self._errors[row], self._end_of(row, at))
            elif colour := self._changed.get(row):
                strip = self._with_sign(strip, "▎", colour)
                if self._flash < len(FLASH):
                    strip = self._tinted(strip, tint(colour, FLASH[self._flash]))
        return self._with_offer(strip, y, self.offer) if self.offer else strip

    def _unmarked(self, y: int, row: int, column: int) -> Strip:
        """Textual would draw every line afresh at every key, which takes longer than a frame."""
        (top, _), (bottom, _) = sorted(self.selection)
        if top <= row <= bottom or row == (self.matching_bracket_location or (None,))[0]:
            return super().render_line(y)
        breaks = tuple(self.wrapped_document.get_offsets(row))  # these lag behind the width
        key = row, column, breaks, self.wrap_width, self.gutter_width, *self._coloured(row)
        if (strip := self._drawn.get(key)) is None:
            strip = self._drawn[key] = super().render_line(y)
        return strip

    def _end_of(self, row: int, at: int) -> int | None:
        """Where that row's text ends, if this is the last of the lines that it is wrapped on."""
        end = self.wrapped_document.location_to_offset((row, len(self.document[row])))
        return end.x if end.y == at else None

    def _with_values(self, strip: Strip, row: int, at: int) -> Strip:
        """An error's message has the room, on its own line."""
        strip = _with(strip, self.gutter_width - 1, _strip([("│", VALUE)], self.rich_style))
        if (end := self._end_of(row, at)) is None or row in self._errors:
            return strip
        x = self.gutter_width + end + VALUE_GAP
        words = rows.cut([(self._values[row], VALUE)], max(strip.cell_length - x, 0))
        return _with(strip, x, _strip(words, self.rich_style)) if x < strip.cell_length else strip

    def _with_sign(self, strip: Strip, sign: str, colour: str) -> Strip:
        return _with(strip, self.gutter_width - 2, _strip([(sign, colour)], self.rich_style))

    def _with_error(self, strip: Strip, message: str, stands: bool, end: int | None) -> Strip:
        colour = BAD if stands else COMMENT
        strip = self._with_sign(strip, "✗", f"bold {colour}")
        x = self.gutter_width + (end or 0) + 2
        if stands and end is not None and (room := strip.cell_length - x) >= _SHORTEST_MESSAGE:
            words = rows.cut([(f"← {message}", colour)], room)
            strip = _with(strip, x, _strip(words, self.rich_style))
        return self._tinted(strip, tint(BAD, 0.16)) if stands else strip

    def _tinted(self, strip: Strip, colour: str) -> Strip:
        """The cursor and the selection keep their own. Over the world, it ends with the text."""
        ground, back = self.rich_style.bgcolor, Style(bgcolor=colour)
        end = cell_len(strip.text.rstrip()) + 1 if self.canvas else strip.cell_length
        segments = (
            Segment(text, style + back if style and style.bgcolor == ground else style)
            for text, style, _ in strip.crop(0, end)
        )
        return _with(strip, 0, Strip(segments))

    def _with_offer(self, strip: Strip, y: int, offer: Offer) -> Strip:
        """Under the cursor, or over it if there is more room there."""
        x, line = self.wrapped_document.location_to_offset(offer.start) - self.scroll_offset
        choices, chosen, below = offer.choices, self._chosen, self.size.height - line - 1
        count = min(len(choices), LIST_ROWS, max(line, below))
        at = y - (line + 1 if count <= below else line - count)
        if not 0 <= at < count:
            return strip
        at += max((chosen or 0) - count + 1, 0)
        longest = max(cell_len(word) for word, _ in choices)
        width = longest + max(cell_len(note) for _, note in choices) + 3
        width = min(width, LIST_COLUMNS, strip.cell_length)
        word, note = choices[at]
        style = f"bold {TEXT}" + " reverse" * self.app.no_color if at == chosen else TEXT
        row = rows.cut([(f" {rows.padded(word, longest)} ", style), (note, COMMENT)], width)
        ground = Style(bgcolor=_LIST_CHOSEN if at == chosen else _LIST)
        x = max(min(self.gutter_width + x - 1, strip.cell_length - width), 0)
        return _with(strip, x, _strip(row, ground).adjust_cell_length(width, ground))
