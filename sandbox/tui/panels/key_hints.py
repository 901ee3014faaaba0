"""The bottom line: the keys that matter for what is in hand."""

from __future__ import annotations

from dataclasses import dataclass

from textual import events
from textual.message import Message

from sandbox.live.messages import Frame
from sandbox.tui.panels.base import Hint, RowWidget
from sandbox.tui.text import Row, width_of
from sandbox.tui.theme import ACCENT, MUTED
from sandbox.tui.world.view import WorldView

BACK = ("esc", "back to the world")
IN_REPL = (("enter", "run"), ("tab", "complete"), ("↑", "history"), ("ctrl+c", "cancel"), BACK)
IN_FIND = (("enter", "next"), ("↑", "previous"), ("esc", "back to the text"))
IN_EDITOR = (
    ("ctrl+s", "save"),
    ("ctrl+o", "files"),
    ("ctrl+f", "find"),
    ("ctrl+/", "comment"),
    ("tab", "complete"),
    ("ctrl+r", "drop changes"),
    ("ctrl+l", "full screen"),
    ("ctrl+t", "to the world"),
    ("esc", "close"),
    ("f1", "keys"),
)


def in_world(world_view: WorldView, frame: Frame, unsaved: bool) -> tuple[Hint, ...]:
    camera, picture = world_view.camera, world_view.control.picture
    hints = [("space", "run  " if frame.paused else "pause")]
    if world_view.brush:
        hints += [("enter", "paint"), ("delete", "erase"), ("b", "next brush"), ("esc", "done")]
        hints += [("{ }", "size"), ("V", "value"), ("←↑↓→", "move")]
    elif camera.cursor:
        hints += [("←↑↓→", "move"), ("enter", "inspect"), ("b", "brush"), ("esc", "done")]
    else:
        hints += [("K", "new kind")] * (not frame.kinds)
        if frame.left:
            hints += [("j", "keep unchanged"), ("k", "keep edited")]
            differ = frame.left.first_difference is not None
            hints += [("D", "who differs"), ("g", "go to ≠")] * differ
        hints += [("u", "undo")] * frame.can_undo + [("U", "redo")] * frame.can_redo
        hints += [("T", "take over")] * bool(frame.replay)
        hints += [("N", "go back out")] * bool(camera.inside)
        hints += [("n", "go inside")] * bool(picture.nests)
        hints += [(".", "step"), ("p", "phase")] * frame.paused
        hints += [("e", "edit ● unsaved" if unsaved else "edit")]
        hints += [(":", "REPL"), ("o", "open"), ("3", "parameters")]
        hints += [("|", "split")] * (bool(frame.kinds) and not frame.left)
        hints += [("< >", "slice")] * (camera.slice is not None)
        hints += [("d", "slices" if world_view.control.projected else "whole")] * (
            len(frame.size) == 3
        )
        hints += [("+ -", "speed"), ("z x", "zoom"), ("b", "paint"), ("i", "inspect")]
        hints += [("[ ]", "scrub"), ("t", "trails"), ("s", "save"), ("R", "reset")]
        hints += [("F", "full screen"), ("ctrl+p", "commands")]
    return (*hints, ("q", "quit"), ("?", "help"))


class HintBar(RowWidget):
    """As many as fit, most useful first, and always the last two. Each can be clicked."""

    @dataclass
    class Clicked(Message):
        key: str

    def __init__(self) -> None:
        super().__init__()
        self.hints: tuple[Hint, ...] = ()
        self._ends: list[tuple[int, str]] = []

    def offer(self, hints: tuple[Hint, ...]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.redraw()

    def rows(self, width: int) -> list[Row]:
        parts = [[(key, f"bold {ACCENT}"), (f" {does}  ", MUTED)] for key, does in self.hints]
        while len(parts) > 2 and sum(map(width_of, parts)) > width + 2:
            del parts[-3]
        row: Row = []
        self._ends = []
        for part in parts:
            row += part
            self._ends.append((width_of(row), part[0][0].split()[0]))
        return [row]

    def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        if key := next((key for end, key in self._ends if x < end), None):
            self.post_message(self.Clicked(key))
