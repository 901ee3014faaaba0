"""The panels beside the world: stacked where there is room, and otherwise one at a time."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.containers import Vertical

from sandbox.tui.feed import Feed
from sandbox.tui.panels.base import Panel
from sandbox.tui.panels.inspector import Inspector
from sandbox.tui.panels.kinds import KindsPanel
from sandbox.tui.panels.parameters import ParametersPanel
from sandbox.tui.panels.plots import PlotsPanel


class Sidebar(Vertical):
    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.kinds, self.plots = KindsPanel(), PlotsPanel()
        self.parameters, self.inspector = ParametersPanel(feed), Inspector()
        self.panels: list[Panel] = [self.kinds, self.plots, self.parameters, self.inspector]
        self._stacked = set(self.panels[:3])
        self._alone: Panel | None = None
        self._roomy = True

    def compose(self) -> ComposeResult:
        yield from self.panels

    def make_room(self, roomy: bool) -> None:
        self._roomy = roomy
        shown = self._stacked if roomy else {self._alone} - {None}
        for panel in self.panels:
            panel.display = panel in shown
        self.set_class(not shown, "-empty")
        self.set_class(not roomy, "-single")

    def open(self, panel: Panel) -> None:
        self._stacked.add(panel)
        self._alone = panel
        self.make_room(self._roomy)

    def close(self, panel: Panel) -> None:
        self._stacked.discard(panel)
        if self._alone is panel:
            self._alone = None
        self.make_room(self._roomy)

    def put_away(self) -> None:
        """Give a small screen back to the world."""
        self._alone = None
        self.make_room(self._roomy)
