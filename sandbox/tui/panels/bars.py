"""Two lines: the world's status, and the latest news."""

from __future__ import annotations

import math

from textual.timer import Timer

from sandbox.errors import Problem
from sandbox.live.beat import bar_and_beat, has_beat, hold_in_words, tempo_in_words
from sandbox.live.messages import Frame, News
from sandbox.tui.panels.base import RowWidget
from sandbox.tui.panels.problems import headline
from sandbox.tui.text import Row, at_most, cut, first_that_fits, folded, number, spread, width_of
from sandbox.tui.theme import ACCENT, BAD, FAINT, GOOD, MUTED, TEXT, VIOLET, WARNING

FRESH_SECONDS = 4
PASSING_SECONDS = 10
ERROR_ROWS = 3
MOST_DOTS = 16
ROOM_FOR_THE_REST = 45  # columns of the status bar, beside the world's name and the beat
HOLD_STYLES = f"bold reverse {VIOLET}", f"bold reverse {WARNING}"  # with nothing waiting, and with


def _state(frame: Frame) -> tuple[str, str]:
    if frame.stopped is not None:
        return f"■ stopped: {frame.stopped}", f"bold {VIOLET}"
    if frame.paused:
        return "‖ paused ", f"bold {WARNING}"
    if frame.will_pause:
        return "▶ until …", f"bold {GOOD}"
    return "▶ running", f"bold {GOOD}"


def _rate(frame: Frame, crowded: bool) -> Row:
    running = not frame.paused and frame.stopped is None and frame.achieved > 0
    achieved = number(round(frame.achieved, 0 if frame.achieved >= 10 else 1))
    if math.isinf(frame.rate):
        return [(f"{achieved}/s " if running else "", TEXT), ("flat out", MUTED)]
    if running and frame.achieved < frame.rate * 0.9:
        return [(achieved, WARNING), (f" of {number(frame.rate)}/s", MUTED)]
    if crowded and has_beat(frame):  # the tempo says as much
        return []
    return [(number(frame.rate), TEXT), ("/s", MUTED)]


def _beat(frame: Frame, words: bool = True, dots: bool = True) -> Row:
    if not has_beat(frame):
        return []
    (bar, beat), beats = bar_and_beat(frame), frame.beats_per_bar
    row = [
        (f"{tempo_in_words(frame)}  {'bar ' * words}", MUTED),
        (f"{bar}.{beat:<{len(str(beats))}}", TEXT),
    ]
    if dots and beats <= MOST_DOTS:
        row.append((f" {'○' * (beat - 1)}●{'○' * (beats - beat)}", VIOLET))
    return [*row, ("  ", "")]


def _hold(frame: Frame, words: bool = True) -> Row:
    count = f"{frame.held:,} {'waiting ' * words}" if frame.held else ""
    return [(f" HOLD {count}", HOLD_STYLES[bool(frame.held)]), ("  ", "")] if frame.hold else []


class StatusBar(RowWidget):
    def rows(self, width: int) -> list[Row]:
        frame, gap = self.frame, ("   ", "")
        name = [(frame.name or "sandbox", f"bold {ACCENT}"), gap]
        replay = [(" REPLAY ", f"bold reverse {VIOLET}"), gap] if frame.replay else []
        tick = [gap, ("tick ", MUTED), (f"{frame.tick:,}", f"bold {TEXT}")]
        crowded = width_of([*name, *replay, *_beat(frame)]) > width - ROOM_FOR_THE_REST
        pace = _rate(frame, crowded) if frame.stopped is None else []
        rate = [gap, *pace] if pace else []
        timing = [*_hold(frame), *_beat(frame)]
        brief = [*_hold(frame, words=False), *_beat(frame, words=False)]
        least = [*_hold(frame, words=False), *_beat(frame, words=False, dots=False)][:-1]
        fixed = width_of([*replay, *tick, *rate, *least])
        if width_of(name) > width - fixed - 12:
            name = [*cut(name[:1], max(width - fixed - 15, 0)), gap]
        state = cut([_state(frame)], max(width - fixed - width_of(name) - 10, 12))
        left = [*name, *replay, *state, *tick, *rate]
        sound = [("♪ muted", WARNING) if frame.muted else (f"♪ {frame.volume:.0%}", MUTED)]
        right = first_that_fits(
            max(width - width_of(left) - 2, 0),
            [*timing, (f"seed {frame.seed}   ", MUTED), *sound],
            [*timing, *sound],
            [*brief, *sound],
            brief[:-1] or sound,
            least,
            [],
        )
        return [spread(left, right, width)]


_LEVELS = {"reload": ("↻ ", GOOD), "notice": ("• ", TEXT), "error": ("✗ ", BAD)}


def _news_rows(news: News, width: int) -> list[Row]:
    """An error is shown nowhere else, so it has the rows that it needs."""
    sign, colour = _LEVELS[news.level]
    words = news.text[:1000]
    if news.level == "reload":  # in a replay a diff follows, which has a panel of its own
        words = words.partition("\n")[0]
    text = [(sign, f"bold {colour}"), (" ".join(words.split()), colour)]
    when = [(f"tick {news.tick:,}", FAINT)]
    if width_of(text + when) < width:
        return [spread(text, when, width)]
    if news.level == "error":
        return at_most(ERROR_ROWS, folded(text, width, 2), width)
    return [cut(text, width)]


class NewsBar(RowWidget):
    """The last thing that happened; until anything has, what the world is about.

    It leaves out an error that shows elsewhere, and stands in for the error panel when hidden.
    In full screen, which has no status bar, it also says that hold is on.
    """

    def __init__(self) -> None:
        super().__init__()
        self.news: News | None = None
        self.busy: str | None = None
        self._error: News | None = None  # it has its moment, even if other news follows
        self._problem: Problem | None = None
        self._elsewhere: list[str] = []
        self._fading: Timer | None = None

    def tell(self, news: News) -> None:
        if news.level == "print":  # the REPL shows those; here they would bury an error
            return
        if news.level == "world" or self._repeats(news):
            self.news = self._error = None
            self._fade()
            return
        self.news = news
        self._error = {"error": news, "reload": None}.get(news.level, self._error)
        self.add_class("-fresh")
        if self._fading is not None:
            self._fading.stop()
        self._fading = self.set_timer(FRESH_SECONDS, self._fade)
        if news.passing:
            self.set_timer(PASSING_SECONDS, lambda: self._drop(news))
        self.redraw()

    def leave_out(self, errors: list[str]) -> None:
        """These are on the screen already."""
        self._elsewhere = errors
        for news in (self.news, self._error):
            if news and self._repeats(news):
                self._drop(news)

    def stand_in(self, problem: Problem | None) -> None:
        if problem != self._problem:
            self._problem = problem
            self._follow_what_stands()
            self.redraw()

    def show(self, frame: Frame) -> None:
        super().show(frame)
        self._follow_what_stands()

    def _follow_what_stands(self) -> None:
        self.set_class(self._problem is not None or self.frame.hold, "-standing")

    def _repeats(self, news: News) -> bool:
        return any(error[:200] in news.text for error in self._elsewhere if error)

    def _fade(self) -> None:
        self.remove_class("-fresh")
        self._error = None
        self.redraw()

    def _drop(self, news: News) -> None:
        if self._error is news:
            self._error = None
        if self.news is news:
            self.news = None
            self._fade()
        self.redraw()

    def rows(self, width: int) -> list[Row]:
        if self.busy:
            return [spread([(f"… {self.busy}", WARNING)], [("ctrl+c interrupts", MUTED)], width)]
        shown = [self._error] if self._error is not self.news else []
        holding = self.frame.hold and self.screen.has_class("-full")
        shown += [self.news] if self.has_class("-fresh") or not (self._problem or holding) else []
        if problem := self._problem:
            shown.insert(0, News("error", headline(problem), problem.tick or self.frame.tick))
        rows = [row for news in shown if news for row in _news_rows(news, width)]
        if holding:
            said = [(hold_in_words(self.frame), WARNING)] if self.frame.held else []
            badge = [(" HOLD ", HOLD_STYLES[bool(said)]), (" ", "")]
            rows.append(spread([*badge, *said], _beat(self.frame)[:-1], width))
        return rows or [cut([(self.frame.about, f"italic {MUTED}")], width)]
