"""Two one-line regions: the world's status, and the latest news."""

from __future__ import annotations

import math

from textual.timer import Timer

from sandbox.live.messages import Frame, News
from sandbox.tui.panels.base import RowWidget
from sandbox.tui.text import Row, cut, first_that_fits, number, spread, width_of
from sandbox.tui.theme import ACCENT, BAD, FAINT, GOOD, MUTED, TEXT, VIOLET, WARNING

FRESH_SECONDS = 4
PASSING_SECONDS = 10


def _state(frame: Frame) -> tuple[str, str]:
    if frame.stopped is not None:
        return f"■ stopped: {frame.stopped}", f"bold {VIOLET}"
    if frame.paused:
        return "‖ paused ", f"bold {WARNING}"
    return "▶ running", f"bold {GOOD}"


def _rate(frame: Frame) -> Row:
    running = not frame.paused and frame.stopped is None and frame.achieved > 0
    achieved = number(round(frame.achieved, 0 if frame.achieved >= 10 else 1))
    if math.isinf(frame.rate):
        return [(f"{achieved}/s " if running else "", TEXT), ("flat out", MUTED)]
    if running and frame.achieved < frame.rate * 0.9:
        return [(achieved, WARNING), (f" of {number(frame.rate)}/s", MUTED)]
    return [(number(frame.rate), TEXT), ("/s", MUTED)]


def _beat(frame: Frame) -> Row:
    if not frame.hold or math.isinf(frame.rate):
        return []
    beat = frame.tick // frame.ticks_per_beat % frame.beats_per_bar
    dots = "".join("●" if at == beat else "○" for at in range(min(frame.beats_per_bar, 16)))
    waiting = (" reload waits" if frame.held else "", WARNING)
    return [(f"{frame.tempo:.0f} bpm ", MUTED), (dots, VIOLET), waiting, ("  ", "")]


class StatusBar(RowWidget):
    def rows(self, width: int) -> list[Row]:
        frame, gap = self.frame, ("   ", "")
        name = cut([(frame.name or "sandbox", f"bold {ACCENT}")], width // 4)
        replay = [gap, (" REPLAY ", f"bold reverse {VIOLET}")] if frame.replay else []
        tick = [("tick ", MUTED), (f"{frame.tick:,}", f"bold {TEXT}")]
        state = cut([_state(frame)], width // 3)
        left = [*name, *replay, gap, *state, gap, *tick, gap, *_rate(frame)]
        sound = [("♪ muted", WARNING) if frame.muted else (f"♪ {frame.volume:.0%}", MUTED)]
        right = first_that_fits(
            max(width - width_of(left) - 2, 0),
            [*_beat(frame), (f"seed {frame.seed}   ", MUTED), *sound],
            [*_beat(frame), *sound],
            _beat(frame) or sound,
        )
        return [spread(left, right, width)]


_LEVELS = {
    "reload": ("↻ ", GOOD),
    "notice": ("• ", TEXT),
    "error": ("✗ ", BAD),
    "print": ("» ", MUTED),
}


class NewsBar(RowWidget):
    """The last thing that happened; until anything has, what the world is about."""

    def __init__(self) -> None:
        super().__init__()
        self.news: News | None = None
        self.busy: str | None = None
        self._fading: Timer | None = None

    def tell(self, news: News) -> None:
        if news.level == "print":  # the REPL shows those; here they would bury an error
            return
        self.news = news
        self.add_class("-fresh")
        if self._fading is not None:
            self._fading.stop()
        self._fading = self.set_timer(FRESH_SECONDS, lambda: self.remove_class("-fresh"))
        if news.passing:
            self.set_timer(PASSING_SECONDS, lambda: self._drop(news))
        self.redraw()

    def _drop(self, news: News) -> None:
        if self.news is news:
            self.news = None
            self.redraw()

    def show(self, frame: Frame) -> None:
        if frame.epoch != self.frame.epoch and not self.has_class("-fresh"):
            self.news = None
        super().show(frame)

    def rows(self, width: int) -> list[Row]:
        if self.busy:
            return [spread([(f"… {self.busy}", WARNING)], [("ctrl+c interrupts", MUTED)], width)]
        if self.news is None:
            return [cut([(self.frame.about, f"italic {MUTED}")], width)]
        sign, colour = _LEVELS[self.news.level]
        words = self.news.text[:1000]
        if self.news.level == "reload":  # in a replay a diff follows, which has a panel of its own
            words = words.partition("\n")[0]
        text = [(sign, f"bold {colour}"), (" ".join(words.split()), colour)]
        when = [(f"tick {self.news.tick:,}", FAINT)]
        return [spread(text, when, width) if width_of(text + when) < width else cut(text, width)]
