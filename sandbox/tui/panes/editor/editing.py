"""Which file is opened for editing, and where a change to the code is shown."""

from __future__ import annotations

import os
import time
from collections.abc import Awaitable, Coroutine
from copy import deepcopy
from pathlib import Path
from typing import Any, cast

from textual.timer import Timer

from sandbox.errors import Problem
from sandbox.live.messages import ChangedText, CommandName, Frame, WorldFile
from sandbox.live.source_files import is_bundled, workspace_copy
from sandbox.tui.feed import Feed, Say, answer
from sandbox.tui.input_order import OrderedApp
from sandbox.tui.panels.kinds import KindsPanel
from sandbox.tui.panels.problems import standing
from sandbox.tui.panes.drafts import from_here
from sandbox.tui.panes.editor.box import EditorBox
from sandbox.tui.world.changed_lines import ChangedLines
from sandbox.tui.world.view import WorldView

SOONEST_LOOK, LATEST_LOOK = 0.03, 0.4  # seconds, for a trace that is on its way

Inside = list[list[int]] | None  # the way to a nested world; None is wherever the kind is at fault


class Editing:
    def __init__(self, feed: Feed, box: EditorBox, kinds: KindsPanel, view: WorldView) -> None:
        self._feed, self._box, self._kinds, self._view = feed, box, kinds, view
        self._corner = ChangedLines(view.canvas)
        self._epoch: int | None = None
        self._opened_for: tuple[int | None, str | None] | None = None  # the world, and chosen kind
        self._awaited_since: float | None = None
        self._next_look: Timer | None = None
        box.on_toggle = self._ask_for_traces
        feed.on_changes = lambda changes: self._start(self._show_changes(changes))

    def show(self, frame: Frame) -> None:
        if self._box.pane and self._box.is_open:
            self._box.pane.show(frame)
        self._await_the_trace(frame)
        if frame.epoch != self._epoch:
            self._epoch = frame.epoch
            self._corner.clear()
            self._mention_drafts(frame)

    def _ask_for_traces(self, wanted: bool) -> None:
        self._view.camera.traced = wanted
        self._view.aim()

    def _await_the_trace(self, frame: Frame) -> None:
        """A world that stands still sends no frame unasked."""
        if self._next_look:
            self._next_look.stop()
        if not (frame.trace and frame.trace.awaited):
            self._awaited_since = self._next_look = None
            return
        self._awaited_since = self._awaited_since or time.monotonic()
        wait = min(SOONEST_LOOK + (time.monotonic() - self._awaited_since) / 8, LATEST_LOOK)
        self._next_look = self._box.set_timer(wait, self._look_again)

    def _look_again(self) -> None:
        self._feed.session.look(deepcopy(self._view.camera))

    def _mention_drafts(self, frame: Frame) -> None:
        drafts = self._box.drafts
        for each in frame.files:
            if (file := from_here(each.path)) not in drafts.held and drafts.exists(file):
                way = f"e on {each.kind}" if each.sort == "kind" else "ctrl+o in the editor"
                self._say(f"{file.name} has unsaved text from earlier; {way} shows it.")

    async def _show_changes(self, changes: list[ChangedText]) -> None:
        """In the editor if it has that text; otherwise over the world, or in a replay's panel."""
        if (pane := self._box.pane) and self._box.is_open:
            changes = [each for each in changes if not await pane.flash(each)]
        full_screen = self._box.screen.has_class("-full")
        with self._feed.faults.survived():
            self._corner.clear()
            if changes and (full_screen or not self._feed.frame.replay):
                self._corner.show(changes, full_screen)

    def edit(self, outside: bool = False) -> None:
        """The line at fault, if there is one; else the file that is open, or the chosen kind's."""
        frame, pane, kind = self._feed.frame, self._box.pane, self._kinds.kind
        asked, unchanged = self._kinds.has_focus, self._opened_for == (self._epoch, kind)
        if fault := next((each for each in standing(frame) if each.kind and not asked), None):
            modules = [e for e in frame.files if (e.path, e.sort) == (fault.file, "module")]
            own = self._path_of(modules[0]) if modules else self._file_of(fault.kind, None, outside)
            self._open(own, outside, fault)
        elif pane and self._box.is_open and unchanged and not (asked or outside):
            pane.take_focus()
        elif kind is None:
            self._say("There is no kind yet. K makes one.")
        else:
            inside = self._view.control.picture.inside
            self._open(self._file_of(kind, inside, outside), outside)

    def edit_file(self, path: str, line: int | None) -> None:
        self._app.before_more_input(self._open_here(os.path.abspath(path), line))

    def switch_to(self, file: WorldFile) -> None:
        """Its kind becomes the chosen one, so that other keys act on the code that is in sight."""
        self._kinds.point_at(file.kind)
        self._open(self._path_of(file))

    async def _file_of(self, kind: str | None, inside: Inside, outside: bool = False) -> str | None:
        command: CommandName = "file_to_edit" if outside else "file_to_show"
        return await answer(self._feed.session, command, kind, inside)

    async def _path_of(self, file: WorldFile) -> str | None:
        """Whatever is bundled is copied first, and the world follows the copy."""
        link, path = self._feed.session, Path(file.path)
        if file.sort == "preset":
            return await answer(link, "preset_to_edit")
        if file.sort != "module":
            return await self._file_of(file.kind, None)
        if not is_bundled(path):
            return file.path
        try:
            copy = workspace_copy(path, [])
        except OSError as error:
            self._box.post_message(Say(f"{path.name} cannot be copied: {error}", "error"))
            return None
        if own := await answer(link, "file_to_edit", file.kind, None):
            link.evaluate(f"world.set_behaviour({file.kind!r}, {own!r})")  # it imports the copy
        return str(copy) if own else None

    def _open(
        self, finding: Awaitable[str | None], outside: bool = False, fault: Problem | None = None
    ) -> None:
        async def once_found() -> None:
            if (file := await finding) is None:
                return
            # By name, since a bundled file has just been copied.
            line = fault.line if fault and Path(fault.file or "").name == Path(file).name else None
            if outside:
                from sandbox.tui.panes.editor.outside import edit_outside

                edit_outside(self._app, self._feed.session, file, line)
            else:
                await self._open_here(file, line)

        (self._start if outside else self._app.before_more_input)(once_found())

    async def _open_here(self, file: str, line: int | None) -> None:
        pane = await self._box.mounted_pane()
        if await pane.open(file, line):
            self._box.open(Path(file))
            self._opened_for = self._epoch, self._kinds.kind
            self._corner.clear()
            pane.show(self._feed.frame)
            pane.take_focus()

    @property
    def _app(self) -> OrderedApp:
        return cast(OrderedApp, self._box.app)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._box.run_worker(work)

    def _say(self, text: str) -> None:
        self._box.post_message(Say(text))
