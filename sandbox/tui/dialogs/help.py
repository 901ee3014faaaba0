"""The page of keys."""

from __future__ import annotations

from itertools import chain, zip_longest

from textual.binding import Binding

from sandbox.tui.dialogs.base import Dialog
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, folded, width_of, wrapped
from sandbox.tui.theme import ACCENT, MUTED, TEXT, VIOLET

Sections = dict[str, list[tuple[str, str]]]  # under each title, keys and what they do

NARROWEST = 36  # a column
GAP = 2
OPENING = (
    "Press e, change a line and save: the world takes the new code as it runs, and every agent "
    "keeps its state. Any editor will do. Tab moves between panels; ctrl+p finds any command."
)


def _block(title: str, keys: list[tuple[str, str]], room: int, width: int) -> list[Row]:
    rows: list[Row] = [[], [(title, f"bold {VIOLET}")]]
    for key, does in keys:
        rows += folded([(key.rjust(room), f"bold {ACCENT}"), (f" {does}", TEXT)], width, room + 1)
    return rows


class KeyList(Panel):
    def __init__(self, sections: Sections) -> None:
        super().__init__()
        self._sections = sections

    def rows(self, width: int) -> list[Row]:
        count = max((width + GAP) // (NARROWEST + GAP), 1)
        each = (width + GAP) // count - GAP
        columns: list[list[Row]] = [[] for _ in range(count)]
        for title, keys in self._sections.items():
            room = max(7, *(len(key) for key, _ in keys))
            min(columns, key=len).extend(_block(title, keys, room, each))
        rows = wrapped(OPENING, MUTED, width)
        for *before, last in zip_longest(*columns, fillvalue=Row()):
            filled = ([*row, (" " * (each + GAP - width_of(row)), "")] for row in before)
            rows.append([*chain(*filled), *last])
        return rows


class HelpPage(Dialog[None]):
    BINDINGS = [Binding("question_mark,q,f1", "dismiss")]
    AUTO_FOCUS = "KeyList"

    def __init__(self, sections: Sections) -> None:
        super().__init__("keys", "↑↓ scroll · esc closes", KeyList(sections))

    def on_resize(self) -> None:
        self.query_one(KeyList).styles.max_height = max(self.size.height - 2, 1)
