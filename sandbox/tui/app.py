"""The application: one screen on one session, in the colours that the terminal has."""

from __future__ import annotations

import gc
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import SystemCommand
from textual.screen import Screen
from textual.worker import WorkerFailed

from sandbox.live.client.session import Session
from sandbox.live.messages import News
from sandbox.tui import beginning
from sandbox.tui.commands import COMMANDS, CommandScreen
from sandbox.tui.dialogs.sharing import Sharing
from sandbox.tui.feed import view_faults
from sandbox.tui.input_order import OrderedApp
from sandbox.tui.panes.drafts import Drafts
from sandbox.tui.text import literal
from sandbox.tui.theme import theme_for

if TYPE_CHECKING:
    from sandbox.tui.dialogs.picker import Picker
    from sandbox.web.server import PageServer

MOST_FAILURES = 3  # of the whole view, in quick succession


class SandboxApp(OrderedApp):
    TITLE = "sandbox"
    CSS_PATH = "view.tcss"

    def __init__(
        self,
        session: Session,
        picker: bool = False,
        drafts: Drafts | None = None,
        sharing: Sharing | None = None,
    ) -> None:
        # Textual turns NO_COLOR into shades of grey unless it is told to use ANSI colours.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.animation_level = "none"
        full_colour = self.console.color_system == "truecolor"
        colours = "none" if self.no_color else "true" if full_colour else "256"
        self.register_theme(theme_for(colours))
        self.theme = "sandbox"
        self._session, self._colours, self._picker = session, colours, picker
        self._drafts, self._sharing = drafts or Drafts(), sharing or Sharing(session)
        self.fault: Exception | None = None  # what closed it, if the user did not

    def get_default_screen(self) -> CommandScreen:
        self.live = CommandScreen(self._session, self._colours, self._drafts, self._sharing)
        return self.live

    def on_mount(self) -> None:
        if self._picker:
            self.live.pick()

    def on_picker_new_world(self, message: Picker.NewWorld) -> None:
        beginning.new_world(self.live, message.name)

    def on_picker_new_kind(self) -> None:
        beginning.new_kind(self.live)

    def on_picker_unreadable(self, message: Picker.Unreadable) -> None:
        beginning.mend(self.live, message.error)

    async def action_quit(self) -> None:
        self.live.quit()

    def _handle_exception(self, error: Exception) -> None:
        """Textual closes the app after any exception that gets this far. `run` opens another."""
        if isinstance(error, WorkerFailed) and not self.is_running:
            return  # its widgets have gone, since the app is closing
        self.fault = self.fault or error
        super()._handle_exception(error)
        self._exit_renderables.clear()  # its traceback, with every local variable

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for command in COMMANDS:
            if screen is self.live and command.does and "←" not in command.label:
                title = f"{command.does[0].upper()}{command.does[1:]}   ({command.label})"
                yield SystemCommand(title, "", partial(self.live.perform, command))


def run(session: Session, picker: bool = False, server: PageServer | None = None) -> int:
    """Show `session` until the user quits, and give an exit status."""
    drafts, sharing, failures = Drafts(), Sharing(session, server), 0
    gc.freeze()  # or each full collection would walk every imported module, and drop a frame
    sys.setswitchinterval(0.001)  # keys and frames come by threads, which wait while this paints
    try:
        while failures < MOST_FAILURES:
            app, began = SandboxApp(session, picker, drafts, sharing), time.monotonic()
            app.run()
            if app.fault is None:
                return app.return_code or 0
            with suppress(AttributeError):  # it may have failed before it had a screen
                app.live.feed.close()
            view_faults(session).report(app.fault)
            picker, failures = False, failures + 1 if time.monotonic() - began < 10 else 1
    finally:
        with suppress(OSError):  # the terminal may have gone
            for words in drafts.parting_words():
                print("\n".join(map(literal, words.split("\n"))), file=sys.stderr)
    from sandbox.repl import terminal

    session.tell(News("notice", "The view keeps failing. The world goes on, at this prompt."))
    terminal.run(session)
    return 1
