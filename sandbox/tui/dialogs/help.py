"""The page of keys."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical

from sandbox.tui.commands import GROUPS, MOUSE
from sandbox.tui.dialogs.base import Dialog
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, fitted, wrapped
from sandbox.tui.theme import ACCENT, MUTED, TEXT, VIOLET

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


class Keys(Panel):
    def rows(self, width: int) -> list[Row]:
        blocks = [
            _block(title, [(each.label, each.does) for each in commands if each.label])
            for title, commands in GROUPS.items()
        ]
        columns: list[list[Row]] = [[] for _ in range(max(width // COLUMN, 1))]
        for block in [*blocks, _block("Mouse", list(MOUSE))]:
            min(columns, key=len).extend(block)
        blank: Row = [(" " * COLUMN, "")]
        return wrapped(OPENING, MUTED, width) + [
            [piece for column in columns for piece in (column[y] if y < len(column) else blank)]
            for y in range(max(map(len, columns)))
        ]


class HelpPage(Dialog[None]):
    BINDINGS = [Binding("question_mark,q,f1", "dismiss")]
    AUTO_FOCUS = "Keys"

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            box.border_title = "keys"
            box.border_subtitle = "↑↓ scroll · esc closes"
            yield Keys()
