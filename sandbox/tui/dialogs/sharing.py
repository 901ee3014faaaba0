"""Serving the audience's page from the view, and showing its address."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.widgets import Static

from sandbox.errors import InputError
from sandbox.live.client.session import Session
from sandbox.tui.dialogs.base import Dialog, TextDialog
from sandbox.tui.screen import LiveScreen
from sandbox.tui.text import as_text
from sandbox.tui.theme import ACCENT, MUTED

if TYPE_CHECKING:
    from sandbox.web.server import PageServer

USUAL_PORT = "8770"
_ADVICE = "PORT is for this machine alone; 0.0.0.0:PORT is for others on its network too."


class Sharing:
    """What the performer has chosen. It outlasts a screen."""

    def __init__(self, session: Session, server: PageServer | None = None) -> None:
        self._session, self.server = session, server
        self._code_shows = True

    async def open(self, screen: LiveScreen) -> None:
        """Show the address, having begun to serve if need be."""
        try:
            if self.server is None:
                await self._serve(USUAL_PORT)
        except InputError as error:
            if isinstance(error.__cause__, ImportError):  # no other address would help
                screen.say(str(error))
            else:
                self.ask_where(screen, f"{error}. {_ADVICE}")
        else:
            screen.app.push_screen(AddressDialog(self, screen))

    def ask_where(self, screen: LiveScreen, advice: str = _ADVICE) -> None:
        async def submit(text: str) -> str | None:
            self.stop()  # the new address may have the same port
            try:
                await self._serve(text)
            except InputError as error:
                return str(error)
            return None

        def show_address(_: None) -> None:
            if self.server:
                screen.app.push_screen(AddressDialog(self, screen))

        question = TextDialog("serve the page on", USUAL_PORT, advice, submit)
        screen.app.push_screen(question, show_address)

    def stop(self) -> None:
        if self.server:
            self.server.close()
            self.server = None

    def toggle_code(self, screen: LiveScreen) -> None:
        self._code_shows = not self._code_shows
        if self.server:
            self.server.show_code(self._code_shows)
        what = "the code over the world" if self._code_shows else "the world without the code"
        screen.say(f"The audience {'sees' if self.server else 'will see'} {what}.")

    async def _serve(self, address: str) -> None:
        def start() -> PageServer:  # the import and a host's name are both slow
            from sandbox.web.server import PageServer

            return PageServer(self._session, address, self._code_shows)

        self.server = await asyncio.to_thread(start)


class AddressBar(Static):
    """The address, until somebody has used it. As news it would give way to the next notice."""

    DEFAULT_CSS = "AddressBar { dock: top; padding: 0 1; background: $panel; }"

    def __init__(self, sharing: Sharing, server: PageServer) -> None:
        super().__init__(as_text([("audience: ", MUTED), _link(server.url)]))
        self._sharing, self._server = sharing, server

    def on_mount(self) -> None:
        self.set_interval(0.5, self._leave_if_used)

    def _leave_if_used(self) -> None:
        if self._server.viewers or self._sharing.server is not self._server:
            self.remove()


def _link(url: str) -> tuple[str, str]:
    return url, f"bold {ACCENT} link {url}"


class AddressDialog(Dialog[None]):
    BINDINGS = [
        Binding("enter", "copy"),
        Binding("m", "move"),
        Binding("x", "stop"),
        Binding("W,q", "dismiss"),
    ]
    DEFAULT_CSS = "AddressDialog Static { margin: 1; }"

    def __init__(self, sharing: Sharing, screen: LiveScreen) -> None:
        assert sharing.server
        self._sharing, self._live, self._server = sharing, screen, sharing.server
        url, self._viewers = self._server.url, Static()
        keys = "enter copies · m moves it · x stops serving · esc closes"
        address = Static(as_text([_link(url)]))
        super().__init__("the audience's window", keys, address, self._viewers)

    def on_mount(self) -> None:
        self._count()
        self.set_interval(1, self._count)

    def _count(self) -> None:
        text = f"{self._server.viewers} watching. Anyone who can reach this address can watch."
        self._viewers.update(as_text([(text, MUTED)]))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._server.url)
        self._live.say(f"copied: {self._server.url}")  # not every terminal has a clipboard
        self.dismiss()

    def action_move(self) -> None:
        self.dismiss()
        self._sharing.ask_where(self._live)

    def action_stop(self) -> None:
        self._sharing.stop()
        self._live.say("The page is no longer served.")
        self.dismiss()
