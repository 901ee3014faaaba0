"""Frames for the REPL and the editor."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from sandbox.live.client.session import Session
from sandbox.tui.panes.drafts import Drafts
from sandbox.tui.panes.repl import ReplPane

if TYPE_CHECKING:
    from sandbox.tui.panes.editor import EditorPane, Inside


class ReplBox(Widget):
    BORDER_TITLE = "⁵REPL"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.pane = ReplPane(session)

    def compose(self) -> ComposeResult:
        yield self.pane


class EditorBox(Widget):
    """The editor is imported when it is first wanted, so that the first frame need not wait."""

    BORDER_TITLE = "editor"

    def __init__(self, session: Session, drafts: Drafts) -> None:
        super().__init__()
        self._session, self.drafts = session, drafts
        self.pane: EditorPane | None = None

    async def open(self, kind: str, line: int | None, inside: Inside) -> None:
        await (await self._mounted()).open(kind, line, inside)

    async def open_file(self, path: str, line: int | None) -> None:
        await (await self._mounted()).open_file(path, line)

    async def _mounted(self) -> EditorPane:
        from sandbox.tui.panes.editor import EditorPane

        if self.pane is None:
            self.pane = EditorPane(self._session, self.drafts)
            await self.mount(self.pane)
        return self.pane
