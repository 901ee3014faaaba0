"""Each kind's count, version, tier and cost, what keeps it interpreted, and what runs again."""

from __future__ import annotations

from sandbox.live.messages import KindRow, RerunRow
from sandbox.picture.records import KindLegend
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import (
    Row,
    at_most,
    duration,
    first_that_fits,
    folded,
    line_in,
    rounded,
    spread,
    spread_whole,
    where,
    width_of,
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

    def heights(self, width: int) -> tuple[int, int]:
        return len(self._listing(width, brief=True)), len(self._listing(width, brief=False))

    def rows(self, width: int) -> list[Row]:
        rows = self._listing(width, brief=False)
        if len(rows) <= self.size.height or self.has_focus:
            return rows
        return self._listing(width, brief=True)

    def _listing(self, width: int, brief: bool) -> list[Row]:
        rows: list[Row] = []
        self.items = []
        for item, (kind, row) in enumerate(kinds_in_sight(self.frame)):
            own = self._heading(item, kind, row, width, brief)
            self.items.append(range(len(rows), len(rows) + len(own)))
            rows += own + (self._notes(row, width) if row else [])
        if rows or not self.frame.picture:
            return rows
        return wrapped('None yet. In the REPL: world.add("bug", 10)', MUTED, width)

    def _heading(
        self, item: int, kind: KindLegend, row: KindRow | None, width: int, brief: bool
    ) -> list[Row]:
        """Short of room, a kind's version and tier go beside its name, and its cost is left out."""
        name = [swatch(kind, self.frame), (kind.name, self.highlight(item, f"bold {TEXT}"))]
        count = [(f"{kind.count:,}".rjust(5), f"bold {TEXT}")]
        if row is None:
            return spread_whole(name, count, width)
        code = [(f" v{row.version} ", MUTED), (row.tier, tier(row)[1])]
        if brief and width_of(name + code + count) < width:
            return [spread(name + code, count, width)]
        cost = spread([(" ", ""), *code], [(duration(row.seconds), MUTED)], width)
        return [*spread_whole(name, count, width), cost]

    def _notes(self, row: KindRow, width: int) -> list[Row]:
        rows = []
        if row.rounds:
            rows += wrapped(f"one at a time: {', '.join(row.rounds)}", MUTED, width, "  ")
        rows += _reruns(row, [each for each in self.frame.reruns if each.kind == row.name], width)
        if row.set_aside:
            rows += wrapped("its newest code is set aside", tier(row)[1], width, "  ")
        if row.why is not None:
            source = [(f"  {where(row.why)} ", WARNING), (row.why.source.strip(), TEXT)]
            rows += at_most(2, folded(source, width, 2), width)
            rows += wrapped(row.why.message, MUTED, width, "  ")
        return rows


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
