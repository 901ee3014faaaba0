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

BORDER = 2  # rows; with the padding it is twice as many columns
FEWEST_ROWS = 2
GLANCE = 6  # rows that a panel has before the parameters have theirs
CONTROLS = 16  # rows that the parameters have before the others have all that they need


def _shared_out(rows: dict[Panel, int], wanted: dict[Panel, int], total: int) -> None:
    """Give each what it wants; short of that, a row at a time to whichever has fewest."""
    for _ in range(total - sum(rows.values())):
        if not (short := [panel for panel in wanted if rows[panel] < wanted[panel]]):
            return
        rows[min(short, key=rows.__getitem__)] += 1


class Sidebar(Vertical):
    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self.kinds, self.plots = KindsPanel(feed), PlotsPanel()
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
        self.share_height()

    def share_height(self) -> None:
        """First to the panel in use, then to what can be changed, then to what can be read."""
        shown = [panel for panel in self.panels if panel.display]
        width, total = self.size.width - 2 * BORDER, self.size.height - BORDER * len(shown)
        if not shown or width <= 0:
            return
        heights = {panel: panel.heights_or_few(width) for panel in shown}
        least = {panel: max(pair[0], 1) for panel, pair in heights.items()}
        most = {panel: pair[1] for panel, pair in heights.items()}
        rows = dict.fromkeys(shown, 0)
        claims: list[dict[Panel, int]] = [
            {panel: min(least[panel], FEWEST_ROWS) for panel in shown},
            {panel: min(least[panel], GLANCE) for panel in shown if panel is self.plots},
            {panel: most[panel] for panel in shown if panel.has_focus},
            {panel: least[panel] for panel in shown if panel is self.inspector},
            {panel: min(least[panel], GLANCE) for panel in shown},
            {panel: min(least[panel], CONTROLS) for panel in shown if panel is self.parameters},
            least,
            most,
        ]
        for wanted in claims:
            _shared_out(rows, wanted, total)
        if (kinds := self.kinds) in rows and not kinds.has_focus and rows[kinds] < most[kinds]:
            rows[kinds] = most[kinds] = min(rows[kinds], least[kinds])  # it has no form between
        for wanted in (most, {shown[-1]: total}):
            _shared_out(rows, wanted, total)
        for panel, count in rows.items():
            panel.styles.height = count + BORDER

    def on_resize(self) -> None:
        self.share_height()

    def on_descendant_focus(self) -> None:
        self.share_height()

    def on_descendant_blur(self) -> None:
        self.share_height()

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
