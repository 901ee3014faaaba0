"""Choosing another world: a new one, a preset, a saved snapshot, or any file by its path."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from glob import glob
from pathlib import Path
from typing import NamedTuple

from textual.message import Message
from textual.widgets import Input

from sandbox.errors import InputError
from sandbox.formats.presets.reading import read_preset
from sandbox.formats.skeletons import new_preset_path
from sandbox.formats.workspace import list_presets, sort_by_name
from sandbox.tui.dialogs.base import Dialog, text_field
from sandbox.tui.panels.base import MOVES, Panel, RowWidget
from sandbox.tui.text import Row, at_most, cut, folded, padded, width_of, wrapped
from sandbox.tui.theme import ACCENT, MUTED, TEXT

MOST_FILES = 500


class Choice(NamedTuple):
    name: str
    about: str
    path: str
    group: str


NEW_WORLD = Choice("New world", "An empty one, in worlds/.", "", "begin")
NEW_KIND = Choice(
    "New kind", "Add one to the world that is running, and edit its code.", "", "begin"
)


def choices() -> list[Choice]:
    """The presets, then the files in this folder and in worlds/, newest first."""
    listed, files = [], []
    with suppress(OSError):  # a path can still be typed
        listed = list_presets()
    presets = [Choice(name, about, str(path), "presets") for name, about, path in listed]
    seen = {os.path.abspath(path) for _, _, path in listed}
    for path in (Path(each) for folder in ("", "worlds/") for each in glob(f"{folder}*")):
        sort = sort_by_name(path)
        if sort in (None, "recording") or path.name == "pyproject.toml":
            continue
        with suppress(OSError, ValueError, OverflowError):  # gone, forbidden or absurdly dated
            if os.path.abspath(path) not in seen and path.is_file():
                files.append((datetime.fromtimestamp(path.stat().st_mtime), path, sort))
    return presets + [
        Choice(str(path), f"A {sort}, saved {saved:%d %b %H:%M}", str(path), "saved")
        for saved, path, sort in sorted(files, reverse=True)[:MOST_FILES]
    ]


class ChoiceList(Panel, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self.choices: list[Choice] = []

    def rows(self, width: int) -> list[Row]:
        lengths = (width_of([(choice.name, "")]) for choice in self.choices)
        names = max((each for each in lengths if each <= width // 3), default=0)
        rows: list[Row] = []
        self.items, group = [], None
        for item, choice in enumerate(self.choices):
            if choice.group != group:
                group = choice.group
                rows.append([(group, f"italic {MUTED}")])
            chosen = item == self.cursor
            name = (f" {padded(choice.name, names)} ", f"bold {'reverse ' * chosen}{ACCENT}")
            about = (f" {' '.join(choice.about.split())}", TEXT if chosen else MUTED)
            *own, last = folded([name], width, 1)
            own.append(cut([*last, about], width) if width_of(last) < width - 1 else last)
            self.items.append(range(len(rows), len(rows) + len(own)))
            rows += own
        return rows or wrapped("Nothing matches. Enter opens it as a path.", MUTED, width)


class ChoiceNote(RowWidget):
    text = ""

    def rows(self, width: int) -> list[Row]:
        return at_most(max(self.size.height, 1), wrapped(self.text, TEXT, width), width)


class Picker(Dialog[str]):
    """It gives the path to open. The app hears of any other choice."""

    BINDINGS = [*MOVES]

    @dataclass
    class NewWorld(Message):
        name: str

    class NewKind(Message):
        pass

    @dataclass
    class Unreadable(Message):
        error: InputError

    def __init__(self, current: str) -> None:
        self._all, self._current = [NEW_WORLD, NEW_KIND, *choices()], current
        self._new_name = ""
        self._field = text_field(
            placeholder="type to search, a file's path, or new for a new world or kind"
        )
        self._list, self._about = ChoiceList(), ChoiceNote()
        keys = "↑↓ choose · enter opens · esc stays here"
        super().__init__("open a world", keys, self._field, self._list, self._about)

    def on_mount(self) -> None:
        self.set_focus(self._field)
        self._narrow_to("")
        names = [choice.name for choice in self._all]
        self.call_after_refresh(
            self._start_at, names.index(self._current) if self._current in names else 0
        )

    def _start_at(self, item: int) -> None:
        if not self._field.value:
            self._list.redraw()
            self.action_move(item)

    def _narrow_to(self, text: str) -> None:
        wanted = text.strip().casefold()
        found = [each for each in self._all if wanted in f"{each.name} {each.about}".casefold()]
        # A match in the name comes before one in the description, and an exact one first of all.
        found.sort(
            key=lambda each: (each.name.casefold() != wanted, wanted not in each.name.casefold())
        )
        if wanted:  # these are found by name alone
            found = [each for each in found if each.path or each.name.casefold().startswith(wanted)]
        self._new_name = ""
        with suppress(InputError):
            if NEW_WORLD not in found:
                found.append(NEW_WORLD._replace(about=f"Make {new_preset_path(text.strip())}."))
                self._new_name = text.strip()
        self._list.choices, self._list.cursor, self._list.top = found, 0, 0
        self._list.redraw()
        self._describe()

    @property
    def _choice(self) -> Choice | None:
        return self._list.choices[self._list.cursor] if self._list.choices else None

    def _describe(self) -> None:
        self._about.text = self._choice.about if self._choice else ""
        self._about.redraw()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._narrow_to(event.value)

    def on_click(self) -> None:  # type: ignore[override]
        self._describe()

    def action_move(self, by: int) -> None:
        self._list.action_move(by)
        self._describe()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        typed = os.path.expanduser(event.value.strip())
        if os.path.isfile(typed) or not self._choice:
            self.dismiss(typed)
        else:
            self.on_panel_chosen()

    def on_panel_chosen(self) -> None:
        other = self._choice and self._instead_of_opening(self._choice)
        self.dismiss(self._choice.path if self._choice and not other else None)
        if other:
            self.app.post_message(other)

    def _instead_of_opening(self, choice: Choice) -> Message | None:
        if not choice.path:
            return self.NewKind() if choice == NEW_KIND else self.NewWorld(self._new_name)
        try:
            if choice.group == "presets":
                read_preset(choice.path)
        except InputError as error:
            return self.Unreadable(error)
        return None
