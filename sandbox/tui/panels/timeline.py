"""The ticks that can be returned to, marked where code changed; or, mid-tick, the four phases."""

from __future__ import annotations

from collections.abc import Callable

from textual import events

from sandbox.live.messages import Frame
from sandbox.tui.panels.base import RowWidget
from sandbox.tui.text import Row, first_that_fits, line_in
from sandbox.tui.theme import ACCENT, DIFFERENT, FAINT, GOOD, MUTED, TEXT, WARNING

PHASES = {
    "sense": "each agent has asked for a place (?)",
    "resolve": "each place went to one asker (+ x)",
    "act": "each agent has acted on what it won",
    "update": "moves, births and deaths have landed",
}
ROUNDS = {"act": "rounds run at update", "update": "rounds have run"}


def reach(frame: Frame) -> tuple[int, int]:
    first, last = (frame.replay.first, frame.replay.last) if frame.replay else frame.span
    return min(first, frame.tick), max(last, frame.tick)


def _phase_row(frame: Frame, phase: str, width: int) -> Row:
    """The other phases' names give way to the words."""
    own: Row = [(f" {phase} ", f"bold reverse {WARNING}")]
    names: Row = []
    for each in PHASES:
        names += [*(own if each == phase else [(f" {each} ", MUTED)]), ("›", FAINT)]
    said = _reruns(frame, phase) or _done(frame, phase)
    if phase in ROUNDS and any(kind.rounds and kind.count for kind in frame.kinds):
        said += f"; {ROUNDS[phase]}"
    return first_that_fits(width, *([*left, (f"  {said}", TEXT)] for left in (names[:-1], own)))


def _done(frame: Frame, phase: str) -> str:
    kinds = [kind for kind in frame.kinds if kind.count]
    if phase != "act" or not any(kind.rounds for kind in kinds):
        return PHASES[phase]
    if not any(kind.acts_at_once for kind in kinds):
        return "nobody has acted yet"
    waiting = ", ".join(kind.name for kind in kinds if "act" in kind.rounds)
    return f"all but {waiting} have acted" if waiting else "each agent has acted"


def _reruns(frame: Frame, phase: str) -> str:
    if not frame.phase_reruns:
        return ""
    most, *others = frame.phase_reruns
    count = sum(each.count for each in frame.phase_reruns)
    calls = f"{count:,} call{'s' * (count != 1)} {'will run' if phase == 'act' else 'ran'} again"
    share = f", {most.count:,}" if others else ""
    return f"↶ {calls}{share} at {line_in(most.file, most.line, None)}"


class Timeline(RowWidget):
    def __init__(self, seek: Callable[[int], None]) -> None:
        super().__init__()
        self._seek = seek
        self._track = (0, 1)  # its first column and its length
        self._grabbed: tuple[int, int] | None = None  # the reach when the mouse went down

    def rows(self, width: int) -> list[Row]:
        frame = self.frame
        if frame.phase:
            return [_phase_row(frame, frame.phase, width)]
        first, last = reach(frame)
        before, after = f"{first:,} ", f" {last:,}"
        length = max(width - len(before) - len(after), 2)
        self._track = len(before), length

        def column(tick: int) -> int:
            return round((tick - first) / max(last - first, 1) * (length - 1))

        now = column(frame.tick)
        signs = {column(tick): ("◆", GOOD) for tick in frame.marks if first <= tick <= last}
        if left := frame.left:
            for tick, sign in ((left.since, "|"), (left.first_difference, "≠")):
                if tick is not None and first <= tick <= last:
                    signs[column(tick)] = sign, f"bold {DIFFERENT}"
        signs[now] = ("●", f"bold {TEXT}")
        row, at = [(before, MUTED)], 0
        for stop in [*sorted(signs), length]:
            row.append(
                ("━" * (stop - at), "#2f6b80") if stop <= now else ("─" * (stop - at), FAINT)
            )
            row.append(signs.get(stop, (after, ACCENT if frame.tick < last else MUTED)))
            at = stop + 1
        return [row]

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._grabbed is not None:
            (start, length), (first, last) = self._track, self._grabbed
            share = (event.get_content_offset_capture(self).x - start) / (length - 1)
            self._seek(round(first + min(max(share, 0), 1) * (last - first)))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._grabbed = reach(self.frame)
        self.capture_mouse()
        self.on_mouse_move(event)

    def on_mouse_up(self) -> None:
        self._grabbed = None
        self.release_mouse()
