"""When a frame goes to the view, and a picture to the audience's page."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import TYPE_CHECKING

from sandbox.live.messages import Look, PageLook
from sandbox.live.own_faults import OwnFaults
from sandbox.live.server.frames.frames import frame_of
from sandbox.live.server.frames.tracer import Tracer
from sandbox.live.server.player import Player
from sandbox.live.server.undo import Undo
from sandbox.picture.camera import Camera

if TYPE_CHECKING:
    from sandbox.live.server.page.pictures import PagePictures

FRAME_SECONDS = 1 / 60
SHARE_WHEN_BEHIND, MOST_GAP_WHEN_BEHIND = 0.1, 1 / 15  # for frames, while ticks are overdue
SECONDS_IN_A_REQUEST = 0.1  # more between frames, while an entry runs ticks


class FrameSender:
    def __init__(
        self, player: Player, undo: Undo, faults: OwnFaults, wake: Callable[[], None]
    ) -> None:
        self._player, self._undo, self._faults, self._wake = player, undo, faults, wake
        self._tracer = Tracer(player)
        self.held = 0  # changes that wait for the bar
        self._looks: SimpleQueue[Look] = SimpleQueue()
        self._look: Look | None = None  # not yet answered
        self._stale = True  # the last frame no longer tells the truth
        self._camera: Camera | None = None  # the performer's
        self._page_looks: SimpleQueue[PageLook] = SimpleQueue()
        self._page: PagePictures | None = None  # until somebody watches
        self._next_frame = 0.0
        self._frame_gap = 0.0  # between the last frame and `_next_frame`

    def receive(self, look: Look | PageLook) -> None:
        """From the thread that reads."""
        if isinstance(look, Look):
            self._looks.put(look)
        else:
            self._page_looks.put(look)
        self._wake()

    def world_changed(self, urgently: bool = False) -> None:
        self._stale = True
        if urgently:
            self._next_frame = 0.0
        if self._page:
            self._page.world_changed()

    def count_held(self, held: int) -> None:
        if held != self.held:
            self.held, self._stale = held, True

    def due(self, next_tick: float | None) -> list[float | None]:
        """The times at which there will be something to send."""
        frame = self._frame_due() if self._look and self._stale else None
        return [frame, self._page.due(next_tick) if self._page else None]

    def _frame_due(self) -> float:
        """A new camera may have its frame early, and the one after waits the longer for it."""
        early = self._look is not None and self._look.at_once
        return self._next_frame - (self._frame_gap if early else 0)

    def after_a_tick(self, bleeped: bool, in_a_request: bool) -> None:
        if self._page:
            self._page.after_tick(bleeped=bleeped)
        if in_a_request:  # a long `world.step` is there to be watched
            self.world_changed()
            if time.monotonic() >= self._next_frame + SECONDS_IN_A_REQUEST:
                self.show()
            self.show_the_audience(None)

    def show(self, only_at_once: bool = False) -> None:
        while not self._looks.empty():
            self._look = self._looks.get()
            self._camera = self._look.camera
            self._stale |= self._look.at_once
        began = time.monotonic()
        if not (self._look and self._stale and began >= self._frame_due()):
            return
        if only_at_once and not self._look.at_once:
            return
        player, camera, self._look, self._stale = self._player, self._look.camera, None, False
        try:
            player.send(frame_of(player, self._undo, self._tracer, camera, self.held))
        except Exception as error:  # without its picture, a frame still keeps the view alive
            self._faults.report(error)
            player.send(frame_of(player, self._undo, self._tracer, None, self.held))
        # However large the crowd, drawing leaves the ticks at least half of the time.
        now, rate = time.monotonic(), player.world.rate
        self._frame_gap = max(FRAME_SECONDS, 2 * (now - began))
        if player.running and rate < math.inf and player.clock.due(rate, now) < began:
            gap = min((now - began) / SHARE_WHEN_BEHIND, MOST_GAP_WHEN_BEHIND)
            self._frame_gap = max(self._frame_gap, gap)
        self._next_frame = max(began, self._next_frame) + self._frame_gap

    def show_the_audience(self, next_tick: float | None) -> None:
        """Unless that would delay the tick that is due then."""
        while not self._page_looks.empty():
            look = self._page_looks.get()
            if self._page is None:
                from sandbox.live.server.page.pictures import PagePictures

                self._page = PagePictures(self._player, self._wake)
            self._page.ask(look)
        if self._page:
            self._page.follow(self._camera)
            if (due := self._page.due(next_tick)) is not None and time.monotonic() >= due:
                self._page.draw()
