"""The page of keys."""

from __future__ import annotations

from textual.binding import Binding

from sandbox.tui.dialogs.base import Dialog
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, fitted, wrapped
from sandbox.tui.theme import ACCENT, MUTED, TEXT, VIOLET

Sections = dict[str, list[tuple[str, str]]]  # under each title, keys and what they do

COLUMN = 38
KEY = 7
OPENING = (
    "Press e, change a line and save: the world takes the new code as it runs, and every agent "
    "keeps its state. Any editor will do. Tab moves between panels; ctrl+p finds any command."
)


def _block(title: str, keys: list[tuple[str, str]]) -> list[Row]:
    room = max(KEY, *(len(key) for key, _ in keys))
    lines = [
        [(key.rjust(room), f"bold {ACCENT}"), (fitted(f" {does}", COLUMN - room), TEXT)]
        for key, does in keys
    ]
    return [[(" " * COLUMN, "")], [(fitted(title, COLUMN), f"bold {VIOLET}")], *lines]


class KeyList(Panel):
    def __init__(self, sections: Sections) -> None:
        super().__init__()
        self._sections = sections

    def rows(self, width: int) -> list[Row]:
        columns: list[list[Row]] = [[] for _ in range(max(width // COLUMN, 1))]
        for title, keys in self._sections.items():
            min(columns, key=len).extend(_block(title, keys))
        blank: Row = [(" " * COLUMN, "")]
        return wrapped(OPENING, MUTED, width) + [
            [piece for column in columns for piece in (column[y] if y < len(column) else blank)]
            for y in range(max(map(len, columns)))
        ]


class HelpPage(Dialog[None]):
    BINDINGS = [Binding("question_mark,q,f1", "dismiss")]
    AUTO_FOCUS = "KeyList"

    def __init__(self, sections: Sections) -> None:
        super().__init__("keys", "↑↓ scroll · esc closes", KeyList(sections))
