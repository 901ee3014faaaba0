"""Each kind's count, version, tier and cost, what keeps it interpreted, and what runs again."""

from __future__ import annotations

from sandbox.live.messages import KindRow, RerunRow
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import (
    Row,
    cut,
    duration,
    first_that_fits,
    line_in,
    rounded,
    spread,
    where,
    wrapped,
)
from sandbox.tui.theme import MUTED, TEXT, WARNING
from sandbox.tui.world.captions import kinds_in_sight, swatch, tier

MOST_LINES = 3  # of one kind's reruns


class KindsPanel(Panel):
    BORDER_TITLE = "¹kinds"
    HINTS = (("↑↓", "choose"), ("enter", "edit its code"), ("E", "in $EDITOR"))

    _chosen = False

    @property
    def kind(self) -> str | None:
        """The kind under the cursor; until one has been chosen, the first that has code."""
        kinds = [(kind.name, bool(row)) for kind, row in kinds_in_sight(self.frame)]
        if not self.frame.picture:
            kinds = [(row.name, bool(row.version)) for row in self.frame.kinds]
        if self._chosen:
            kinds = kinds[self.cursor : self.cursor + 1] or kinds
        return max(kinds, key=lambda each: each[1])[0] if kinds else None

    def on_focus(self) -> None:
        self._chosen = True

    def point_at(self, name: str) -> None:
        names = [kind.name for kind, _ in kinds_in_sight(self.frame)]
        if name in names:
            self.cursor, self._chosen = names.index(name), True

    def rows(self, width: int) -> list[Row]:
        rows: list[Row] = []
        self.items = []
        for item, (kind, row) in enumerate(kinds_in_sight(self.frame)):
            self.items.append(len(rows))
            name = [swatch(kind, self.frame), (kind.name, self.highlight(item, f"bold {TEXT}"))]
            rows.append(spread(name, [(f"{kind.count:,}", f"bold {TEXT}")], width))
            if row is None:
                continue
            words, style = tier(row)
            code = [(f"  v{row.version} ", MUTED), (row.tier, style)]
            rows.append(spread(code, [(duration(row.seconds), MUTED)], width))
            if row.rounds:
                rows += wrapped(f"one at a time: {', '.join(row.rounds)}", MUTED, width, "  ")
            rows += _reruns(row, [r for r in self.frame.reruns if r.kind == row.name], width)
            if row.set_aside:
                rows.append([("  the newest version is set aside", style)])
            if row.why is not None:
                source = [(f"  {where(row.why)} ", WARNING), (row.why.source.strip(), TEXT)]
                rows += [cut(source, width), *wrapped(row.why.message, MUTED, width, "  ")]
        return rows or wrapped('None yet. In the REPL: world.add("bug", 10)', MUTED, width)


def _reruns(kind: KindRow, reruns: list[RerunRow], width: int) -> list[Row]:
    groups = [(line_in(each.file, each.line, kind.file), [each]) for each in reruns]
    if len(groups) > MOST_LINES:
        rest = reruns[MOST_LINES - 1 :]
        groups[MOST_LINES - 1 :] = [(f"{len(rest)} more", rest)]
    rows = []
    for place, group in groups:
        lately, total = sum(each.lately for each in group), sum(each.count for each in group)
        figure = (
            (f"{rounded(lately)}/tick", TEXT) if lately else (f"{rounded(total)} in all", MUTED)
        )
        forms = ([(f"  {words} ", MUTED), (place, TEXT)] for words in ("ran again:", "↶"))
        room = width - len(" 999 in all")  # whatever the figure, so that the words stay put
        rows.append(spread(first_that_fits(room, *forms), [figure], width))
    return rows
