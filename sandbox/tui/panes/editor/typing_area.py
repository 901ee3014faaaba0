"""What keys do to the text: indenting, comments and completion."""

from __future__ import annotations

import re
from collections.abc import Callable

from textual import events
from textual.binding import Binding
from textual.geometry import Offset
from textual.widgets import TextArea
from textual.widgets.text_area import Selection

from sandbox.live.logical_lines import indent_of, logical_lines
from sandbox.repl.entry import INDENT, next_indent
from sandbox.tui.panes.editor.completing import Completer, Offer

# Terminals send Ctrl-/ as Ctrl-_, unless they have kitty's protocol.
_KEYS = {each.key: each.action for each in Binding.make_bindings(TextArea.BINDINGS)} | {
    **dict.fromkeys(("ctrl+underscore", "ctrl+slash", "ctrl+/"), "toggle_comment"),
    "ctrl+s": "save",
    "enter": "new_line",
    "tab": "tab",
    "shift+tab": "dedent",
    "backspace": "backspace",
    "ctrl+home": "to_line(0)",
    "ctrl+end": "to_line(-1)",
}
_STEPS = {"tab": 1, "down": 1, "shift+tab": -1, "up": -1}


class TypingArea(TextArea):
    def __init__(self, completer: Completer, save: Callable[[], None]) -> None:
        super().__init__(tab_behavior="indent", show_line_numbers=True, compact=True)
        self.cursor_blink = self.highlight_cursor_line = False
        self.completer, self.action_save = completer, save
        self.offer: Offer | None = None  # the list of completions that is showing
        self._chosen: int | None = None  # which of them is in the text, once Tab has been pressed
        self._by_arrow = False
        self._typed_at: tuple[int, int] | None = None  # the cursor, if a letter was the last key
        completer.on_answer = self._offer_unasked

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        return key in _KEYS or super().check_consume_key(key, character)

    async def _on_key(self, event: events.Key) -> None:
        """All of them here: a binding goes by way of the app, and later letters could overtake."""
        key = event.key
        event.prevent_default()
        if self._choose_by(key):
            event.stop()
            return
        self.drop_offer()
        if event.is_printable:
            await super()._on_key(event)
        elif key in _KEYS:
            event.stop()
            await self.run_action(_KEYS[key])
        if event.is_printable or key == "backspace":
            self._typed_at = self.cursor_location
            self._offer_unasked(typed=True)

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        """An undo that takes the scroll bar away calls this before it has moved the cursor."""
        if self.cursor_location[0] >= self.document.line_count:
            return Offset()
        return super().scroll_cursor_visible(center, animate)

    # Completion. Only Tab ever changes the text, so no key depends on when an answer arrives.

    def _offer_unasked(self, typed: bool = False) -> None:
        if self._chosen is None and self._typed_at == self.cursor_location:
            self.offer = self.completer.unasked(self.document.lines, self.cursor_location, typed)
            self.refresh()

    def drop_offer(self) -> None:
        if self.offer:
            self.refresh()
        self.offer = self._chosen = self._typed_at = None
        self._by_arrow = False

    def on_blur(self) -> None:
        self.drop_offer()

    def on_mouse_down(self) -> None:
        self.drop_offer()

    def on_paste(self) -> None:
        self.drop_offer()

    def _choose_by(self, key: str) -> bool:
        if self.offer and self._chosen is not None and key in _STEPS:
            self._by_arrow |= key in ("up", "down")
            self._put_in(self.offer, self._chosen + _STEPS[key])
        elif (self.offer and key == "escape") or (self._by_arrow and key == "enter"):
            self.drop_offer()
        else:
            return False
        return True

    def _put_in(self, offer: Offer, choice: int) -> None:
        choice %= len(offer.choices)
        self._type(offer.choices[choice][0], offer.start, self.cursor_location)
        self.offer, self._chosen = (offer, choice) if len(offer.choices) > 1 else (None, None)
        self.refresh()

    async def action_tab(self) -> None:
        (row, column), selection, unit = self.cursor_location, self.selection, self._unit
        before = self.document[row][:column]
        if not selection.is_empty:
            self._change_lines(lambda line: unit + line if line.strip() else line)
        elif not re.search(r"""[\w."']$""", before):
            self._type(unit[column % len(unit) :], *selection)
        else:
            offer = await self.completer.asked(self.document.lines, (row, column))
            if offer and self.selection == selection and self.document[row][:column] == before:
                self._put_in(offer, 0)

    # Lines

    @property
    def _unit(self) -> str:
        return "\t" if any(line.startswith("\t") for line in self.document.lines) else INDENT

    def _type(self, text: str, start: tuple[int, int], end: tuple[int, int]) -> None:
        self.replace(text, start, end, maintain_selection_offset=False)

    def action_new_line(self) -> None:
        row, column = min(self.selection)
        before = self.document[row][:column]
        code = "".join(line.code for line in logical_lines(before))  # without its comment
        indent = next_indent((indent_of(before) + code).replace("\t", INDENT))
        self._type("\n" + indent.replace(INDENT, self._unit), *self.selection)

    def action_backspace(self) -> None:
        row, column = self.cursor_location
        if self.selection.is_empty and column and self.document[row][:column] == " " * column:
            self._type("", (row, column - 1 - (column - 1) % len(INDENT)), (row, column))
        else:
            self.action_delete_left()

    def action_to_line(self, row: int) -> None:
        self.move_cursor(self.document.end if row < 0 else (row, 0))

    def action_dedent(self) -> None:
        self._change_lines(lambda line: re.sub(r"^(\t| {1,4})", "", line))

    def action_toggle_comment(self) -> None:
        lines = [self.document[row] for row in self._rows if self.document[row].strip()]
        if all(line.lstrip().startswith("#") for line in lines):
            self._change_lines(lambda line: re.sub(r"^(\s*)# ?", r"\1", line))
        else:
            at = min(len(indent_of(line)) for line in lines)
            self._change_lines(lambda line: f"{line[:at]}# {line[at:]}" if line.strip() else line)

    @property
    def _rows(self) -> range:
        """Those selected. One that the selection only reaches the start of is not."""
        (top, _), (bottom, column) = sorted(self.selection)
        return range(top, bottom + (column > 0 or bottom == top))

    def _change_lines(self, change: Callable[[str], str]) -> None:
        """As one step to undo, with the same text selected afterwards."""
        rows = self._rows
        old = {row: self.document[row] for row in rows}
        new = {row: change(line) for row, line in old.items()}
        ends = [
            (row, max(column + len(new[row]) - len(old[row]), 0) if column and row in old else 0)
            for row, column in self.selection
        ]
        if new != old:
            self.history.checkpoint()
            self.replace("\n".join(new.values()), (rows[0], 0), (rows[-1], len(old[rows[-1]])))
            self.history.checkpoint()
            self.selection = Selection(*ends)
