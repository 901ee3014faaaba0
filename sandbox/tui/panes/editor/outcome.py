"""The lines under the text: what came of a save, and the file's error in full."""

from __future__ import annotations

from sandbox.live.messages import Frame, News
from sandbox.tui.colouring import is_toml
from sandbox.tui.panels.base import RowWidget
from sandbox.tui.panes.editor.marks import PlacedProblem
from sandbox.tui.panes.editor.open_file import OpenFile
from sandbox.tui.text import Row, at_most, wrapped
from sandbox.tui.theme import BAD, COMMENT, GOOD, WARNING
from sandbox.tui.world.canvas import SeeThrough

MOST_ROWS = 3  # of each
_COLOURS = {"reload": GOOD, "notice": WARNING, "error": BAD, "hint": COMMENT}

KEYS = {
    "Editor": [
        ("ctrl+s", "save, and the world changes"),
        ("ctrl+r", "go back to the code as it is"),
        ("ctrl+o", "choose a file"),
        ("ctrl+n", "next file"),
        ("ctrl+l", "full screen"),
        ("ctrl+t", "to the world, leaving the code"),
        ("esc", "close, keeping unsaved text"),
    ],
    "Text": [
        ("tab", "complete, or indent"),
        ("shift+tab", "dedent"),
        ("ctrl+/", "comment, or not; also ctrl+_"),
        ("ctrl+z", "undo; ctrl+y redoes"),
        ("shift+←", "select"),
        ("ctrl+c", "copy; ctrl+x cuts, ctrl+v pastes"),
    ],
    "With an agent inspected": [
        ("f5", "step one tick"),
        ("f4", "go back one tick"),
        ("f2", "each time that this line runs"),
    ],
    "Go to": [
        ("ctrl+f", "find"),
        ("ctrl+g", "next match; also f3"),
        ("shift+f3", "previous match"),
        ("f8", "the error"),
    ],
}


class Outcome(SeeThrough, RowWidget):
    DEFAULT_CSS = "Outcome { height: auto; padding: 0 1; background: $panel; }"

    def __init__(self) -> None:
        super().__init__()
        self._said = ("", "hint")
        self._problem: PlacedProblem | None = None
        self._saved: str | None = None  # the text of the last save
        self._awaited = ""  # what a save does if it is good, until news of it has come
        self._held = self._on_trial = False

    def say(self, text: str, level: str) -> None:
        self._said = text, level
        self.redraw()

    def opened(self, file: OpenFile) -> None:
        self._saved, self._awaited = None, ""
        if file.edited and file.outdated:
            self.say("Your unsaved text. The code has changed since; Ctrl-R shows it.", "notice")
        elif file.edited:
            self.say("Your unsaved text. Ctrl-S saves it, Ctrl-R drops it.", "notice")
        elif file.typed:
            self.say("The code that is running. Ctrl-S puts it in the file.", "notice")
        else:
            self.say("", "hint")

    def edited(self) -> None:
        if self._said[0].startswith("saved") and not (self._awaited and self._held):
            self.say("", "hint")

    def saved(self, file: OpenFile, news_follows: bool) -> None:
        self._saved = file.text
        if news_follows:
            self._awaited = "applied" if is_toml(file.path) else "running"
        self.say("saved", "hint")

    def is_of(self, text: str) -> bool:
        return text == self._saved

    def hear(self, news: News) -> None:
        """Of a reload or an error, whose own words are on the screen already."""
        awaited, self._awaited = self._awaited, ""
        if awaited and self._said[0] == "saved":
            self.say(
                f"saved, {'and' if news.level == 'reload' else 'but not'} {awaited}", news.level
            )
        elif self._said[0].startswith("saved, ") and self._said[1] != news.level:
            self.say("", "hint")

    def show(self, frame: Frame) -> None:
        if frame.on_trial and not self._on_trial and self._said[0] == "saved, and running":
            self._said, self._awaited = ("saved", "hint"), "running"
        if (self._held, self._on_trial) != (now := (bool(frame.held), frame.on_trial)):
            self._held, self._on_trial = now
            self.redraw()

    def show_problem(self, problem: PlacedProblem | None) -> None:
        if problem != self._problem:
            self._problem = problem
            self.redraw()

    def rows(self, width: int) -> list[Row]:
        text, level = self._said
        if text == "saved" and self._awaited and self._held:
            text, level = "saved, and waiting for the bar", "notice"
        elif text == "saved" and self._awaited and self._on_trial:
            text, level = "saved, and being tried, since it is slow", "notice"
        elif not (text or self._problem or self.canvas):
            text = "Ctrl-S saves, Escape closes"
        rows = at_most(MOST_ROWS, wrapped(text, _COLOURS[level], width), width)
        if self._problem:
            problem, row, _ = self._problem
            place = "" if row is None else f"line {row + 1}: "
            rows += at_most(MOST_ROWS, wrapped(f"✗ {place}{problem.message}", BAD, width), width)
        return rows or [[]]
