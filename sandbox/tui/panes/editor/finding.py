"""Finding text in the editor."""

from __future__ import annotations

import re
from bisect import bisect_left

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Static
from textual.widgets.text_area import Selection

from sandbox.tui.panes.editor.code_area import CodeArea


class FindBar(Horizontal):
    """It finds as you type, and minds case only if you type a capital."""

    DEFAULT_CSS = """
    FindBar { display: none; height: 1; padding: 0 1; background: $panel; }
    FindBar > Static { width: auto; color: $text-muted; }
    FindBar > Input, FindBar > Input:focus { width: 1fr; padding: 0 1; background: $panel; }
    """
    BINDINGS = [
        Binding("enter,down,ctrl+f", "step(1)", priority=True),
        Binding("up,shift+enter", "step(-1)"),
        Binding("escape,ctrl+c", "close", priority=True),
    ]

    def __init__(self, area: CodeArea) -> None:
        super().__init__()
        self._area, self._count = area, Static()
        self._field = Input(compact=True, max_length=200)
        self._field.cursor_blink = False
        self._begun_at = (0, 0)

    def compose(self) -> ComposeResult:
        yield from (Static("find"), self._field, self._count)

    def open(self) -> None:
        selected, self._begun_at = self._area.selected_text, min(self._area.selection)
        if selected and "\n" not in selected and selected.lower() != self._field.value:
            self._field.value = selected
        self.display = True
        self.screen.set_focus(self._field)
        self._field.select_all()
        self._mark(self._matches())

    def action_close(self) -> None:
        self.screen.set_focus(self._area)
        self.on_descendant_blur()

    def on_descendant_blur(self) -> None:
        if not self.has_focus_within:
            self.display = False
            self._area.mark_matches({})

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        if self.display:
            self._go(self._begun_at, 0)

    def action_step(self, by: int) -> None:
        row, column = min(self._area.selection)
        on_a_match = self._area.selection in self._matches()
        self._go((row, column + (by > 0 and on_a_match)), min(by, 0))

    def _go(self, start: tuple[int, int], by: int) -> None:
        """To the first match from `start` on, or to the one that many after it."""
        if matches := self._matches():
            at = bisect_left(matches, start, key=lambda match: match.start) + by
            self._area.selection = matches[at % len(matches)]
        else:
            self._area.move_cursor(self._begun_at if self.display else self._area.cursor_location)
        if self.display:
            self._mark(matches)

    def _matches(self) -> list[Selection]:
        wanted = self._field.value
        pattern = re.compile(re.escape(wanted), re.IGNORECASE * (wanted == wanted.lower()))
        return [
            Selection((row, found.start()), (row, found.end()))
            for row, line in enumerate(self._area.document.lines if wanted else ())
            for found in pattern.finditer(line)
        ]

    def _mark(self, matches: list[Selection]) -> None:
        by_row: dict[int, list[tuple[int, int]]] = {}
        for (row, start), (_, end) in matches:
            by_row.setdefault(row, []).append((start, end))
        self._area.mark_matches(by_row)
        if (selection := self._area.selection) in matches:
            self._count.update(f"{matches.index(selection) + 1} of {len(matches)}")
        else:
            self._count.update(f"{len(matches) or 'none'} found" if self._field.value else "")
