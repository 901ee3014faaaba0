"""The world's files: a row of tabs over the text, and a list to choose from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from textual import events

from sandbox.live.messages import WorldFile
from sandbox.live.source_files import is_bundled
from sandbox.tui.dialogs.base import Dialog
from sandbox.tui.panels.base import Panel, RowWidget
from sandbox.tui.text import Row, cut, spread, width_of
from sandbox.tui.theme import ACCENT, COMMENT, MUTED, TEXT, WARNING
from sandbox.tui.world.canvas import SeeThrough


class FileTab(NamedTuple):
    file: WorldFile
    name: str
    unsaved: bool
    is_open: bool

    @property
    def about(self) -> str:
        kind = self.file.kind
        words = {"kind": f"kind {kind}", "module": f"imported by {kind}", "other": ""}
        return words.get(self.file.sort, f"the {self.file.sort}")


def name_among(path: Path, paths: Iterable[Path]) -> str:
    """With as many of its folders as it takes to tell it from the others."""
    alike = [each for each in paths if each != path and each.name == path.name]
    if alike and is_bundled(path.absolute()):
        return f"{path.name} (bundled)"
    alike, length = [each for each in alike if not is_bundled(each.absolute())], 1
    while any(each.parts[-length:] == path.parts[-length:] for each in alike):
        length += 1
    return str(Path(*path.parts[-length:]))


class FileTabs(SeeThrough, RowWidget):
    """As many as fit around the open one."""

    DEFAULT_CSS = "FileTabs { height: 1; background: $panel; }"

    def __init__(self, choose: Callable[[WorldFile], None]) -> None:
        super().__init__()
        self.tabs: list[FileTab] = []
        self._choose = choose
        self._ends: list[tuple[int, WorldFile]] = []

    def rows(self, width: int) -> list[Row]:
        parts = [(tab, _label(tab)) for tab in self.tabs]
        while len(parts) > 1 and sum(width_of(label) for _, label in parts) > width:
            at = next((at for at, (tab, _) in enumerate(parts) if tab.is_open), 0)
            del parts[0 if at >= len(parts) / 2 else -1]
        row: Row = []
        self._ends = []
        for tab, label in parts:
            row += label
            self._ends.append((width_of(row), tab.file))
        return [cut(row, width)]

    def on_click(self, event: events.Click) -> None:
        if file := next((file for end, file in self._ends if event.x < end), None):
            self._choose(file)


def _label(tab: FileTab) -> Row:
    mark = (" ● unsaved" if tab.is_open else " ●") * tab.unsaved
    name = f"▸{tab.name}" if tab.is_open else f" {tab.name}"
    return [(name, f"bold {ACCENT}" if tab.is_open else COMMENT), (mark, WARNING), ("  ", "")]


class FileList(Panel):
    """A digit chooses a file at once, and letters narrow the list."""

    DEFAULT_CSS = "FileList { height: auto; max-height: 20; }"

    def __init__(self, tabs: list[FileTab], cursor: int) -> None:
        super().__init__()
        self._all, self._wanted, self.cursor = tabs, "", cursor

    @property
    def tabs(self) -> list[FileTab]:
        wanted = self._wanted.casefold()
        found = [tab for tab in self._all if wanted in f"{tab.name} {tab.about}".casefold()]
        return sorted(found, key=lambda tab: not tab.name.casefold().startswith(wanted))

    def rows(self, width: int) -> list[Row]:
        rows: list[Row] = []
        for at, tab in enumerate(self.tabs):
            number = f"{at + 1} " if at < 9 and not self._wanted else "  "
            left = [(number, TEXT), (f" {tab.name} ", self.highlight(at, ACCENT))]
            left += [(" ● unsaved" * tab.unsaved, WARNING)]
            rows.append(spread(left, cut([(tab.about, MUTED)], width // 2), width))
        self.items = [range(at, at + 1) for at in range(len(rows))]
        said = f"with {self._wanted}" if rows else f"none with {self._wanted}"
        return rows + [cut([(said, f"italic {MUTED}")], width)] * bool(self._wanted)

    def on_key(self, event: events.Key) -> None:
        if not self._wanted and event.key in list("123456789")[: len(self._all)]:
            self.cursor = int(event.key) - 1
            self.action_choose()
        elif event.is_printable or event.key == "backspace":
            typed = event.character if event.is_printable else None
            self._wanted, self.cursor = self._wanted + typed if typed else self._wanted[:-1], 0
            self.redraw()


class FileChooser(Dialog[WorldFile]):
    def __init__(self, tabs: list[FileTab], cursor: int) -> None:
        self._list = FileList(tabs, cursor)
        super().__init__("files", "a number opens · letters search · ↑↓ enter · esc", self._list)

    def on_mount(self) -> None:
        self.set_focus(self._list)

    def on_panel_chosen(self) -> None:
        if tabs := self._list.tabs:
            self.dismiss(tabs[self._list.cursor].file)
