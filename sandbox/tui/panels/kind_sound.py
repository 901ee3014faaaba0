"""A kind's row for mute, solo and gain, in the kinds panel."""

from __future__ import annotations

from typing import Any

from sandbox.live.messages import CommandName, KindRow
from sandbox.sounds import MOST_GAIN
from sandbox.tui.feed import Feed
from sandbox.tui.panels.base import Expected
from sandbox.tui.panels.parameters import Slider, track
from sandbox.tui.text import Row
from sandbox.tui.theme import MUTED, TEXT, WARNING

GAIN = Slider(0.0, 2.0, 0.05)
_MUTE, _SOLO, _TRACK = 2, 4, 6  # the columns at which they begin
_FIGURE = 5  # columns


class SoundControls:
    def __init__(self, feed: Feed, expected: Expected) -> None:
        self._feed, self._expected = feed, expected

    def current(self, row: KindRow) -> KindRow:
        return self._expected.over(row.name, row)

    def has_row(self, row: KindRow) -> bool:
        row = self.current(row)
        return row.sounds or row.muted or row.solo or row.gain != 1

    def row(self, row: KindRow, every: list[KindRow], width: int) -> Row:
        row = self.current(row)
        heard = not row.muted and (row.solo or not any(self.current(e).solo for e in every))
        slider = track(row.gain / GAIN.high, _track_length(width))
        return [
            ("  ", ""),
            ("M", f"bold reverse {WARNING}") if row.muted else ("m", MUTED),
            (" ", ""),
            ("S", f"bold reverse {TEXT}") if row.solo else ("s", MUTED),
            (" ", ""),
            *(slider if heard else [(text, MUTED) for text, _ in slider]),
            (f"{row.gain:.3g}".rjust(_FIGURE), TEXT if heard else MUTED),
        ]

    def _ask(self, command: CommandName, row: KindRow, name: str, to: Any) -> None:
        if to != getattr(self.current(row), name):
            self._feed.do(command, row.name, to)
            self._expected.set(row.name, **{name: to})

    def mute(self, row: KindRow) -> None:
        self._ask("mute", row, "muted", not self.current(row).muted)

    def solo(self, row: KindRow) -> None:
        if solo := not self.current(row).solo:
            self._expected.set(row.name, muted=False)  # a solo takes a mute away
        self._ask("solo", row, "solo", solo)

    def nudge(self, row: KindRow, steps: int) -> None:
        self._ask(
            "set_gain", row, "gain", min(GAIN.moved(self.current(row).gain, steps), MOST_GAIN)
        )

    def press(self, row: KindRow, x: int, width: int) -> bool:
        """Returns whether a drag of the slider begins."""
        if x == _MUTE:
            self.mute(row)
        elif x == _SOLO:
            self.solo(row)
        elif _TRACK <= x < _TRACK + _track_length(width):
            self.drag(row, x, width)
            return True
        return False

    def drag(self, row: KindRow, x: int, width: int) -> None:
        self._ask("set_gain", row, "gain", GAIN.at((x - _TRACK) / (_track_length(width) - 1)))


def _track_length(width: int) -> int:
    return max(width - _TRACK - _FIGURE, 2) - 1 | 1  # odd, so that 1 is its middle
