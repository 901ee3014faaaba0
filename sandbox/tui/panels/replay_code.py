"""In a replay, the code as it last changed."""

from __future__ import annotations

from pathlib import PurePath

from sandbox.picture.listing import ListedLine, listing
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, folded, spread_whole
from sandbox.tui.theme import BAD, FAINT, GOOD, MUTED, TEXT, VIOLET


def _row(line: ListedLine) -> Row:
    style = {" ": MUTED, "+": f"bold {GOOD}", "-": BAD}[line.mark]
    return [(f"{line.number or '':>4} ", FAINT), (f"{line.mark} {line.text}", style)]


class ReplayPanel(Panel):
    BORDER_TITLE = "replay"
    HINTS = (("↑↓", "scroll"), ("T", "take over"))

    def rows(self, width: int) -> list[Row]:
        if (replay := self.frame.replay) is None:
            return []
        latest = (
            (PurePath(replay.file).name, f"bold {TEXT}")
            if replay.file
            else ("No code has changed yet.", MUTED)
        )
        progress = [
            (f"tick {self.frame.tick:,} of {replay.last:,} · ", MUTED),
            ("T takes over", VIOLET),
        ]
        changes = map(_row, listing(replay.before, replay.source, context=1))
        lines = [part for row in changes for part in folded(row, width, 9)]
        return spread_whole([latest], progress, width) + lines
