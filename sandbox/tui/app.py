"""The application: one screen on one session, in the colours that the terminal has."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import SystemCommand
from textual.screen import Screen

from sandbox.tui.commands import COMMANDS
from sandbox.tui.ordering import OrderedApp
from sandbox.tui.screen import LiveScreen
from sandbox.tui.theme import theme_for

if TYPE_CHECKING:
    from sandbox.live.session import Session


class SandboxApp(OrderedApp):
    TITLE = "sandbox"
    CSS_PATH = "view.tcss"

    def __init__(self, session: Session, picker: bool = False) -> None:
        # Textual turns NO_COLOR into shades of grey unless it is told to use ANSI colours.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.animation_level = "none"
        full_colour = self.console.color_system == "truecolor"
        colours = "none" if self.no_color else "true" if full_colour else "256"
        self.register_theme(theme_for(colours))
        self.theme = "sandbox"
        self._session, self._colours, self._picker = session, colours, picker

    def get_default_screen(self) -> LiveScreen:
        self.live = LiveScreen(self._session, self._colours)
        return self.live

    def on_mount(self) -> None:
        if self._picker:
            self.live.pick()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for index, command in enumerate(COMMANDS):
            if screen is self.live and command.label and "←" not in command.label:
                title = f"{command.does[0].upper()}{command.does[1:]}   ({command.label})"
                yield SystemCommand(title, "", partial(self.live.action_command, index))


def run(session: Session, picker: bool = False) -> int:
    """Show `session` until the user quits, and give an exit status."""
    app = SandboxApp(session, picker)
    gc.freeze()  # or each full collection would walk every imported module, and drop a frame
    sys.setswitchinterval(0.001)  # keys and frames come by threads, which wait while this paints
    app.run()
    return app.return_code or 0
