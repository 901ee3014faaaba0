"""The editor's frame, and the column that it shares with the panels."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from textual.containers import Vertical
from textual.widget import Widget

from sandbox.errors import Problem
from sandbox.live.client.session import Session
from sandbox.tui.panels.sidebar import BORDER, Sidebar
from sandbox.tui.panes.drafts import Drafts
from sandbox.tui.text import as_text
from sandbox.tui.world.canvas import Canvas, SeeThrough

if TYPE_CHECKING:
    from sandbox.tui.panes.editor.pane import EditorPane

ROWS_FOR_PANELS = 12  # fewer are not worth showing under the editor
COLUMNS_FOR_THE_WORLD = 20  # or three tenths of a wide screen


class EditorBox(Widget):
    """The editor is imported when it is first wanted, so that the first frame need not wait."""

    def __init__(self, session: Session, drafts: Drafts) -> None:
        super().__init__()
        self._session, self.drafts = session, drafts
        self.pane: EditorPane | None = None
        self.on_toggle: Callable[[bool], None] = lambda is_open: None

    @property
    def is_open(self) -> bool:
        return self.screen.has_class("-editing")

    @property
    def finding(self) -> bool:
        return self.pane is not None and self.pane.finding

    @property
    def problem(self) -> Problem | None:
        """The one that it spells out."""
        return self.pane.problem if self.pane and self.is_open else None

    async def mounted_pane(self) -> EditorPane:
        from sandbox.tui.panes.editor.pane import EditorPane

        if self.pane is None:
            self.pane = EditorPane(self._session, self.drafts)
            await self.mount(self.pane)
        return self.pane

    def open(self, file: Path) -> None:
        self.border_title = as_text([(f"editor · {Path(*file.parts[-2:])}", "")])
        self.screen.add_class("-editing")
        self.on_toggle(True)

    def close(self) -> None:
        self.screen.remove_class("-editing")
        self.on_toggle(False)


class SideColumn(Vertical):
    """The editor has the room that its text needs, and the panels have what is left below it."""

    def __init__(self, editor: EditorBox, sidebar: Sidebar, canvas: Canvas) -> None:
        super().__init__(editor, sidebar)
        self._editor, self._canvas = editor, canvas
        self._fitted: tuple[int | None, int | None, int | None] = (None, None, None)

    @property
    def has_room_for_panels(self) -> bool:
        return not self.has_class("-editor-only")

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._fit())

    def on_editor_pane_grown(self) -> None:
        self._fit()

    def _fit(self) -> None:
        pane, full = self._editor.pane, self.screen.has_class("-full")
        width = height = editor_height = None
        if pane and self._editor.is_open and isinstance(self.parent, Widget):
            (columns, rows), (across, down) = pane.wanted_size, self.parent.size
            if full:  # to the right edge, since a row of the world that is cut in two paints slowly
                width, height = across, min(rows, self._canvas.size.height - 1)
            else:
                spared = max(COLUMNS_FOR_THE_WORLD, across * 3 // 10 * (across > 100))
                width = min(columns + BORDER, across - spared)
                if down - rows - BORDER >= ROWS_FOR_PANELS:
                    editor_height = rows + BORDER
            for part in pane.children:
                if isinstance(part, SeeThrough):
                    part.canvas = self._canvas if full else None
        self.set_class(width is not None and editor_height is None, "-editor-only")
        if (width, height, editor_height) != self._fitted:
            self._fitted = width, height, editor_height
            self.styles.width, self.styles.height = width, height
            self._editor.styles.height = editor_height
