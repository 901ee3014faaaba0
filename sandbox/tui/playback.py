"""The clock and the sound, as keys change them."""

from __future__ import annotations

import math

from sandbox.tui.feed import Feed
from sandbox.tui.panels.timeline import reach

RATES = (0.5, 1, 2, 4, 8, 15, 30, 60, 120, 240, 500, 1000, math.inf)
JUMPS = 20  # from one end of the timeline to the other


class Playback:
    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self._seeking = False
        self._wanted: int | None = None
        self._steps_back = 0  # asked for while a seek was under way

    def toggle(self) -> None:
        paused = not self.feed.frame.paused
        self.feed.do("pause" if paused else "resume", paused=paused)

    def change_speed(self, faster: bool) -> None:
        now = self.feed.frame.rate
        if faster:
            rate = next((rate for rate in RATES if rate > now), now)
        else:
            rate = next((rate for rate in reversed(RATES) if rate < now), now)
        self.feed.do("set_rate", rate, rate=rate)

    def seek(self, tick: int) -> None:
        """Go to a tick. While one seek is under way only the latest wish is kept."""
        first, last = reach(self.feed.frame)
        self._wanted = tick = min(max(tick, first), last)
        if not self._seeking:
            self._seeking = True
            reply = self.feed.do("seek", tick, paused=True, tick=tick)
            reply.add_done_callback(lambda _: self.feed.soon(self._arrived, tick))

    def _arrived(self, tick: int | None) -> None:
        self._seeking = False
        if self._wanted is not None and self._wanted != tick:
            self.seek(self._wanted)
        elif self._steps_back:
            self.back(0)

    def back(self, ticks: int = 1) -> None:
        """Counted from the engine's tick, since the one on screen may be from before a reset."""
        self._steps_back += ticks
        if not self._seeking:
            self._seeking, self._wanted = True, None
            reply, self._steps_back = self.feed.do("step_back", self._steps_back, paused=True), 0
            reply.add_done_callback(lambda _: self.feed.soon(self._arrived, None))

    def jump(self, direction: int) -> None:
        first, last = reach(self.feed.frame)
        ticks = direction * max((last - first) // JUMPS, 1)
        on_the_way = self._seeking and self._wanted is not None
        self.seek((self._wanted or 0 if on_the_way else self.feed.frame.tick) + ticks)

    def to_end(self, last: bool) -> None:
        self.seek(reach(self.feed.frame)[last])

    def mute(self) -> None:
        muted = not self.feed.frame.muted
        self.feed.do("mute", muted, muted=muted)

    def change_volume(self, by: float) -> None:
        volume = round(min(max(self.feed.frame.volume + by, 0.0), 1.0), 2)
        self.feed.do("set_volume", volume, volume=volume)

    def hold(self) -> None:
        hold = not self.feed.frame.hold
        self.feed.do("hold", hold, hold=hold)
