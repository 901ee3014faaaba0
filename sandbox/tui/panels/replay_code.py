"""In a replay, the code as it last changed."""

from __future__ import annotations

import difflib
from functools import lru_cache
from pathlib import PurePath

from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, cut, spread
from sandbox.tui.theme import BAD, FAINT, GOOD, MUTED, TEXT, VIOLET


@lru_cache(maxsize=1)
def _differences(before: str, after: str) -> list[Row]:
    old, new = before.splitlines(), after.splitlines()
    rows: list[Row] = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(1):
        for change, old_start, old_end, start, end in group:
            if change != "equal":
                rows += [[("     - ", BAD), (line, BAD)] for line in old[old_start:old_end]]
            sign, style = (" ", MUTED) if change == "equal" else ("+", f"bold {GOOD}")
            rows += [
                [(f"{at + 1:>4} ", FAINT), (f"{sign} {new[at]}", style)] for at in range(start, end)
            ]
    return rows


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
        changes = _differences(replay.before, replay.source)
        return [spread([latest], progress, width), *(cut(row, width) for row in changes)]
