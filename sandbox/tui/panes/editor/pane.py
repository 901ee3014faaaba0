"""The editor's pane: it opens and saves a file, and keeps its text in step with the world."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import TextArea
from textual.widgets.text_area import EditHistory

from sandbox.errors import Problem
from sandbox.live.client.requester import Requester
from sandbox.live.messages import ChangedText, Frame, News, WorldFile
from sandbox.picture.listing import line_places
from sandbox.tui.colouring import is_toml
from sandbox.tui.dialogs.help import HelpPage
from sandbox.tui.feed import answer
from sandbox.tui.panes.drafts import Drafts, from_here
from sandbox.tui.panes.editor.code_area import VALUE_GAP, CodeArea
from sandbox.tui.panes.editor.completing import Completer
from sandbox.tui.panes.editor.files import FileChooser, FileTab, FileTabs, name_among
from sandbox.tui.panes.editor.finding import FindBar
from sandbox.tui.panes.editor.marks import PlacedProblem, changed_rows, problems_in
from sandbox.tui.panes.editor.open_file import UNREADABLE, OpenFile
from sandbox.tui.panes.editor.outcome import KEYS, Outcome
from sandbox.tui.panes.editor.why import PassesPage, WhyRows, of_the_failure, of_the_inspected
from sandbox.tui.theme import BAD, GOOD

FEWEST_COLUMNS, FEWEST_ROWS = 48, 10
COLUMNS_AT_A_TIME = 8  # so that the world is not drawn afresh at every letter
SPARE_ROWS = 2
MESSAGE_COLUMNS = 32  # for the start of an error, beside its line
VALUE_COLUMNS = 48  # the most that the pane widens by, for a line's values


class EditorPane(Vertical):
    """Saving writes the file, and the watcher takes it from there, as with any editor."""

    BINDINGS = [
        Binding("ctrl+s", "save"),
        Binding("ctrl+r", "revert"),
        Binding("ctrl+f", "find"),
        Binding("ctrl+g,f3", "find_again(1)"),
        Binding("shift+f3,f15", "find_again(-1)"),  # some terminals send Shift-F3 as F15
        Binding("f8", "go_to_error"),
        Binding("f2", "list_passes"),
        Binding("f4", "step('step_back')"),
        Binding("f5", "step('step')"),
        Binding("ctrl+o", "choose_file"),
        Binding("ctrl+n,ctrl+pagedown", "next_file(1)"),
        Binding("ctrl+pageup", "next_file(-1)"),
        Binding("ctrl+l,f11", "ask('full screen')"),
        Binding("ctrl+t", "ask('leave')"),
        Binding("escape", "ask('close')"),
        Binding("f1", "help"),
    ]

    @dataclass
    class Asked(Message):
        wish: Literal["close", "leave", "full screen", "place errors"] | WorldFile

    class Grown(Message):
        """`wanted_size` may have changed."""

    def __init__(self, link: Requester, drafts: Drafts | None = None) -> None:
        super().__init__()
        self._link, self._drafts = link, drafts or Drafts()
        self._file: OpenFile | None = None
        self._frame = Frame()
        self._left: dict[Path, tuple[str, tuple[int, int], EditHistory]] = {}  # the latest last
        self._problems: list[PlacedProblem] = []
        self._change: ChangedText | None = None  # the latest to the open file
        self._columns = 0
        self._saves = 0
        self._is_just_opened = False  # and has yet to show any values
        self._inspected_since_failure = False  # then its values show, not the failing agent's
        self._area = CodeArea(Completer(link), self.action_save)
        self._tabs, self._outcome = FileTabs(self.action_ask), Outcome()
        self._find, self._why = FindBar(self._area), WhyRows()

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._area, self._find, self._why, self._outcome)

    def on_mount(self) -> None:
        self._link.on_news.append(self._hear)
        self.watch(self._area, "scroll_y", self._text_moved, init=False)

    def on_unmount(self) -> None:
        self._link.on_news.remove(self._hear)

    @property
    def path(self) -> Path | None:
        return self._file.path if self._file else None

    @property
    def unsaved(self) -> bool:
        return self._file is not None and self._area.text != self._file.on_disk

    @property
    def finding(self) -> bool:
        return self._find.has_focus_within

    @property
    def problem(self) -> Problem | None:
        return self._problems[0].problem if self._problems else None

    @property
    def wanted_size(self) -> tuple[int, int]:
        rows = max(self._area.wrapped_document.height + SPARE_ROWS, FEWEST_ROWS)
        below = self._find.display + self._why.size.height + self._outcome.size.height
        return self._columns, rows + 1 + below

    def take_focus(self) -> None:
        self.screen.set_focus(self._area)

    def action_ask(self, wish: Literal["close", "leave", "full screen"] | WorldFile) -> None:
        self.post_message(self.Asked(wish))

    def action_help(self) -> None:
        self.app.push_screen(HelpPage(KEYS))

    # The file

    async def open(self, name: str, line: int | None = None) -> bool:
        """If it cannot be read that is news, and nothing changes."""
        typed, area = await answer(self._link, "typed_over", name), self._area
        if left := self._current():
            left.keep_draft()
        try:
            file = OpenFile(from_here(name), typed, self._drafts)
        except UNREADABLE as error:
            self._link.tell(News("error", f"{from_here(name)}: cannot be edited here: {error}"))
            return False
        if left:
            self._left.pop(left.path, None)
            self._left[left.path] = left.text, area.cursor_location, area.history
        self._file, self._change, self._columns = file, None, 0
        self._is_just_opened = not line
        self._load(file)
        if line:
            area.move_cursor((line - 1, 0))
        self.call_after_refresh(area.scroll_cursor_visible, center=True)
        self._outcome.opened(file)
        await area.completer.turn_to(name)
        return True

    def _load(self, file: OpenFile) -> None:
        """With the cursor where it was left, and if the text is the same, its steps to undo."""
        area = self._area
        text, (row, column), history = self._left.get(file.path, ("", (0, 0), None))
        area.drop_offer()
        area.toml, area.history = is_toml(file.path), EditHistory(50, 2.0, 100)
        area.load_text(file.text)
        area.move_cursor((line_places(text, file.text)[row][0] if text else 0, column))
        if history and text == file.text:
            area.history = history
        self._show()

    def _current(self) -> OpenFile | None:
        if self._file:
            self._file.text = self._area.text
        return self._file

    def on_text_area_changed(self, event: TextArea.Changed) -> None:
        event.stop()
        if (file := self._current()) and (why := file.keep_draft()):
            self._outcome.say(f"This text cannot be kept on disk: {why}", "error")
        elif file and file.edited:
            self._outcome.edited()
        self._show()

    def action_save(self) -> None:
        if (file := self._current()) is None:
            return
        try:
            if file.warns_before_saving():
                what = "Other code is running" if file.typed else "The file has changed on disk"
                self._outcome.say(f"{what}. Ctrl-S again overwrites it; Ctrl-R shows it.", "notice")
                return
            differs, kept = file.unsaved, file.save()
        except UNREADABLE as error:
            self._outcome.say(f"not saved: {error}", "error")
            return
        self._saves += 1
        file.keep_draft()
        self._outcome.saved(file, news_follows=differs)
        self._columns = 0
        self._show()
        if kept:
            self._link.tell(News("notice", f"what {file.path.name} had is kept as {kept.name}"))

    def action_revert(self) -> None:
        if file := self._current():
            with suppress(*UNREADABLE):
                file.read_again()
            file.begin_again()
            self._take_text(file)
            self._outcome.say("The code as it is now. Ctrl-Z brings your text back.", "hint")

    def _take_text(self, file: OpenFile) -> None:
        """As a step that can be undone, with the cursor on the line that it was on."""
        area, (row, column) = self._area, self._area.cursor_location
        if file.text != area.text:
            row = line_places(area.text, file.text)[row][0]
            area.drop_offer()
            area.history.checkpoint()
            area.replace(file.text, (0, 0), area.document.end)
            area.move_cursor((row, column))
            self._columns = 0
        self._show()

    # Following the world

    def show(self, frame: Frame) -> None:
        before, self._frame = self._frame, frame
        self._outcome.show(frame)
        if frame.errors != before.errors:
            self._inspected_since_failure = False
        elif frame.trace and before.camera and before.camera.selected != frame.trace.agent:
            self._inspected_since_failure = True
        if (frame.errors, frame.files) != (before.errors, before.files):
            self._show()
        elif frame.trace or before.trace:
            self._explain()

    def _hear(self, news: News) -> None:
        if news.level in ("reload", "error"):  # from the link's thread
            self.call_later(self._show_news, news)

    def _show_news(self, news: News) -> None:
        self._outcome.hear(news)
        if self.region:
            self.run_worker(self._follow())

    async def _follow(self) -> None:
        if (file := self._file) is None:
            return
        name, saves = os.path.abspath(file.path), self._saves
        typed = await answer(self._link, "typed_over", name)
        if file is self._current() and saves == self._saves:
            with suppress(*UNREADABLE):  # saving will say what is wrong
                file.follow(typed)
                self._take_text(file)

    async def flash(self, change: ChangedText) -> bool:
        """Whether that has shown the change."""
        if (file := self._file) is None or from_here(change.file) != file.path:
            return False
        await self._follow()
        if file is not self._current():
            return False
        self.run_worker(self._area.completer.turn_to(change.file))
        added, closed = changed_rows(change, file.text)
        if len(added) < len(changed_rows(change, change.source)[0]) or change.before == file.text:
            return change.before == file.on_disk and self.problem is not None  # it fell back
        self._change = change
        self._mark_changes(flash=True)
        # Someone who has saved this text, or is typing, is looking at the cursor.
        if added | closed and not (file.edited or self._outcome.is_of(change.source)):
            self._area.bring_into_sight(min(added | closed))
        return True

    def _mark_changes(self, flash: bool = False) -> None:
        added, closed = changed_rows(self._change, self._area.text) if self._change else ((), ())
        self._area.mark_changes(dict.fromkeys(closed, BAD) | dict.fromkeys(added, GOOD), flash)

    def _show(self) -> None:
        """Bring all that is round the text up to date with it."""
        if (file := self._current()) is None:
            return
        area, spelt_out = self._area, self.problem
        self._tabs.tabs = self._file_tabs(file)
        self._tabs.redraw()
        self._mark_changes()
        name = os.path.abspath(file.path)
        self._problems = problems_in(self._frame, name, file.on_disk, file.text)
        area.mark_errors(
            {
                row: (" ".join(problem.message.split()), stands)
                for problem, row, stands in reversed(self._problems)
                if row is not None
            }
        )
        self._show_problem()
        if self.problem != spelt_out:
            self.post_message(self.Asked("place errors"))
        self._explain()
        self._widen()

    def _widen(self) -> None:
        area, values = self._area, self._why.explanation.lines.items()
        widths = [cell_len(line.expandtabs(4)) for line in area.document.lines]
        failed = {each.row for each in self._problems}  # an edit may have just cut those lines
        widths += [width + MESSAGE_COLUMNS for row, width in enumerate(widths) if row in failed]
        widths += [
            widths[row] + VALUE_GAP + min(cell_len(line.summary), VALUE_COLUMNS)
            for row, line in values
        ]
        needed = max(widths) + area.gutter_width + 2  # with the cursor and the scroll bar
        if needed > self._columns:
            self._columns = max(needed + -needed % COLUMNS_AT_A_TIME, FEWEST_COLUMNS)
        self.post_message(self.Grown())

    def _show_problem(self) -> None:
        first = self._problems[0] if self._problems else None
        self._outcome.show_problem(None if first and self._area.spells_out(first.row) else first)

    def _text_moved(self) -> None:
        self.call_after_refresh(self._show_problem)

    def on_resize(self) -> None:
        self._text_moved()

    # Why an agent acts

    def _explain(self) -> None:
        if (file := self._current()) is None:
            return
        before, name = self._why.explanation, os.path.abspath(file.path)
        now = of_the_inspected(self._frame, name, file.text, file.edited)
        if not (now.lines and self._inspected_since_failure):
            now = of_the_failure(self._frame, name, file.text) or now
        self._why.explain(now, self._area.cursor_location[0])
        self._area.mark_values({row: line.summary for row, line in now.lines.items()})
        if now.lines and self._is_just_opened:
            self._is_just_opened = False
            if self._area.selection.end == (0, 0) and not file.edited:
                self._area.move_cursor((min(now.lines), 0))
                self.call_after_refresh(self._area.scroll_cursor_visible, center=True)
        if now != before:
            if not now.heading:
                self._columns = 0  # the room goes back to the world
            self._widen()

    def on_text_area_selection_changed(self) -> None:
        self._explain()

    def action_list_passes(self) -> None:
        row = self._area.cursor_location[0]
        if line := self._why.explanation.lines.get(row):
            self.app.push_screen(PassesPage(self._area.document[row], line))
        elif not self._why.display:
            self._outcome.say("Inspect an agent to see its values: click one.", "hint")

    def action_step(self, command: Literal["step", "step_back"]) -> None:
        self._link.do(command, 1)

    # Going elsewhere

    def _file_tabs(self, open_file: OpenFile) -> list[FileTab]:
        files = {from_here(each.path): each for each in self._frame.files}
        files.setdefault(open_file.path, WorldFile(os.path.abspath(open_file.path), "other"))
        return [
            FileTab(file, name_among(path, files), open_file.unsaved, True)
            if path == open_file.path
            else FileTab(file, name_among(path, files), self._drafts.exists(path), False)
            for path, file in files.items()
        ]

    def action_choose_file(self) -> None:
        """The list starts at the file that was open before this one."""
        paths = [from_here(tab.file.path) for tab in self._tabs.tabs]
        others = [path for path in (*reversed(self._left), *paths) if path != self.path]
        at = next((paths.index(path) for path in others if path in paths), 0)
        chooser = FileChooser(self._tabs.tabs, at)
        self.app.push_screen(chooser, lambda file: self.action_ask(file) if file else None)

    def action_next_file(self, by: int) -> None:
        tabs = self._tabs.tabs
        at = next(at for at, tab in enumerate(tabs) if tab.is_open)
        self.action_ask(tabs[(at + by) % len(tabs)].file)

    def action_find(self) -> None:
        self._find.open()

    def action_find_again(self, by: int) -> None:
        self._find.action_step(by)

    def action_go_to_error(self) -> None:
        rows = sorted(each.row for each in self._problems if each.row is not None)
        if rows:
            row = next((row for row in rows if row > self._area.cursor_location[0]), rows[0])
            self._area.move_cursor((row, 0), center=True)
