"""Each kind's count, version, tier, cost and sound, and what is interpreted or runs again."""

from __future__ import annotations

from collections.abc import Callable

from textual import events
from textual.binding import Binding

from sandbox.live.messages import KindRow, RerunRow
from sandbox.picture.records import KindLegend
from sandbox.tui.feed import Feed, Say
from sandbox.tui.panels.base import Expected, Hint, Panel
from sandbox.tui.panels.kind_sound import SoundControls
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

    BINDINGS = [
        Binding("left", "nudge(-1)"),
        Binding("right", "nudge(1)"),
        Binding("shift+left", "nudge(-5)"),
        Binding("shift+right", "nudge(5)"),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._chosen = False
        self._sound = SoundControls(feed, Expected(self))
        self._sound_rows: dict[int, KindRow] = {}  # by where they are in the listing
        self._dragged: KindRow | None = None

    @property
    def hints(self) -> tuple[Hint, ...]:
        sound = ("M", "mute"), ("S", "solo"), ("←→", "gain")
        return (self.HINTS[0], *sound, *self.HINTS[1:]) if self._sound_rows else self.HINTS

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

    def mute(self) -> None:
        self._change_sound(self._sound.mute)

    def solo(self) -> None:
        self._change_sound(self._sound.solo)

    def action_nudge(self, steps: int) -> None:
        self._change_sound(lambda row: self._sound.nudge(row, steps))

    def _change_sound(self, change: Callable[[KindRow], object]) -> None:
        rows = [row for kind, row in kinds_in_sight(self.frame) if row and kind.name == self.kind]
        if not rows:
            self.post_message(Say("Only the outermost world's kinds with code can be mixed."))
            return
        change(rows[0])

    def _sound_row_at(self, event: events.MouseEvent) -> KindRow | None:
        at = event.get_content_offset(self)
        return None if at is None else self._sound_rows.get(at.y + self.top)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        row, x = self._sound_row_at(event), event.get_content_offset_capture(self).x
        if row and event.button == 1 and self._sound.press(row, x, self.size.width):
            self._dragged = row
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        for row in self.frame.kinds if self._dragged else ():
            if self._dragged and row.name == self._dragged.name:
                self._sound.drag(row, event.get_content_offset_capture(self).x, self.size.width)

    def on_mouse_up(self) -> None:
        self._dragged = None
        self.release_mouse()

    def double_clicked(self, event: events.Click) -> None:
        if not self._sound_row_at(event):
            super().double_clicked(event)

    def heights(self, width: int) -> tuple[int, int]:
        shown = self.items, self._sound_rows
        heights = len(self._listing(width, brief=True)), len(self._listing(width, brief=False))
        self.items, self._sound_rows = shown  # clicks go by the rows on the screen
        return heights

    def rows(self, width: int) -> list[Row]:
        rows = self._listing(width, brief=False)
        # With sounds to mix, it matters more that every kind is in sight.
        if len(rows) <= self.size.height or (self.has_focus and not self._sound_rows):
            return rows
        return self._listing(width, brief=True)

    def _listing(self, width: int, brief: bool) -> list[Row]:
        rows: list[Row] = []
        self.items, self._sound_rows = [], {}
        for item, (kind, row) in enumerate(kinds_in_sight(self.frame)):
            own = self._heading(item, kind, row, width, brief)
            if row and self._sound.has_row(row):
                self._sound_rows[len(rows) + len(own)] = row
                own.append(self._sound.row(row, self.frame.kinds, width))
            self.items.append(range(len(rows), len(rows) + len(own)))
            rows += own + (self._notes(row, width, brief) if row else [])
        if rows or not self.frame.picture:
            return rows
        return wrapped("None yet. K adds a kind.", MUTED, width)

    def _heading(
        self, item: int, kind: KindLegend, row: KindRow | None, width: int, brief: bool
    ) -> list[Row]:
        """Short of room, a kind's version and tier go beside its name, and its cost is left out."""
        name = [swatch(kind, self.frame), (kind.name, self.highlight(item, f"bold {TEXT}"))]
        count = [(f"{kind.count:,}".rjust(5), f"bold {TEXT}")]
        if row is None:
            return spread_whole(name, count, width)
        code = [(f" v{row.version} ", MUTED), (row.tier.split()[0], tier(row)[1])]
        if brief and width_of(name + code + count) < width:
            return [spread(name + code, count, width)]
        cost = spread([(" ", ""), *code], [(duration(row.seconds), MUTED)], width)
        return [*spread_whole(name, count, width), cost]

    def _notes(self, row: KindRow, width: int, brief: bool) -> list[Row]:
        rows = []
        if row.rounds and not (brief and row.sounds):
            rows += wrapped(f"one at a time: {', '.join(row.rounds)}", MUTED, width, "  ")
        rows += _reruns(row, [each for each in self.frame.reruns if each.kind == row.name], width)
        if row.set_aside:
            rows += wrapped("its newest code is set aside", tier(row)[1], width, "  ")
        if row.why is not None:
            if row.tier != "interpreted":
                rows += wrapped("only its init is interpreted", WARNING, width, "  ")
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
