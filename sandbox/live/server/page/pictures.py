"""Pictures and code for the audience's page. The main thread copies, and another paints."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from queue import SimpleQueue

import numpy as np

from sandbox.live.messages import PageCode, PageLook, PagePicture
from sandbox.live.own_faults import OwnFaults
from sandbox.live.server.page.encoder import JpegEncoder
from sandbox.live.server.player import Player
from sandbox.picture.camera import Camera
from sandbox.picture.flashes import FLASH_SECONDS
from sandbox.picture.pixels.drawing import Drawing
from sandbox.picture.pixels.renderer import TURNING, PixelRenderer
from sandbox.picture.scene import Scene

SHORTEST_GAP, SMOOTH_GAP = 1 / 60, 1 / 34  # seconds between pictures
PAINTING_SHARE = 0.25  # of a core, at most, for going faster than is smooth
COPYING_SHARE = 0.2  # of the main thread's time, at most
FLEETING_RATE = 12  # ticks a second
LONGEST_TURN = 0.25  # seconds' worth between two pictures, or a pause would end in a jump


class PagePictures:
    """All but `_paint` is for the main thread. Costs are in processor time, not the clock's."""

    def __init__(self, player: Player, wake: Callable[[], None]) -> None:
        self._player, self._wake = player, wake
        self._look = PageLook(None, 0)
        self._camera: Camera | None = None  # the performer's
        self._own_camera = Camera()  # for a performer who has no view
        self._renderer: PixelRenderer | None = None
        self._made_for: tuple[int, tuple[int, int]] | None = None  # its epoch and size
        self._code: PageCode | None = None  # as last sent
        self._stale = True
        self._drawn = self._failed = 0
        self._drawn_at = self._next = self._fading_until = 0.0
        self._copying_cost = self._painting_cost = 0.0
        self._drawings: SimpleQueue[tuple[Drawing, bool]] = SimpleQueue()
        self._faults = OwnFaults(lambda text: player.tell("error", text), "the audience's picture")
        threading.Thread(target=self._paint, name="page pictures", daemon=True).start()

    def ask(self, look: PageLook) -> None:
        self._stale |= look.size != self._look.size
        self._look = look
        if look.size is None:
            self._renderer = self._code = None

    def follow(self, camera: Camera | None) -> None:
        self._stale |= camera != self._camera
        self._camera = camera

    def world_changed(self) -> None:
        self._stale = True

    def after_tick(self, bleeped: bool) -> None:
        if size := self._look.size:
            now = time.monotonic()
            with self._faults.survived():
                self._renderer_for(size).record_tick(now)
            if bleeped and (self._camera or self._own_camera).flashes:
                self._fading_until = now + FLASH_SECONDS

    def due(self, next_tick: float | None) -> float | None:
        """When to `draw`; None if there is no call to, or if it would make that tick late."""
        asked = self._drawn - self._failed < self._look.up_to
        if not (self._look.size and self._stale and asked):
            return None
        done = max(time.monotonic(), self._next) + self._copying_cost
        return None if next_tick is not None and done > next_tick else self._next

    def draw(self) -> None:
        player, size, camera = self._player, self._look.size, self._camera
        assert size
        began, used = time.monotonic(), time.thread_time()
        turning = camera is None and player.running and player.engine.space.dims == 3
        if turning:
            self._own_camera.yaw += TURNING * min(began - self._drawn_at, LONGEST_TURN)
        self._drawn_at, self._stale = began, turning or began < self._fading_until
        with self._faults.survived():
            self._send_code()
            drawing = self._renderer_for(size).drawing(began, camera or self._own_camera)
            fleeting = player.running and player.world.rate >= FLEETING_RATE
            self._drawn += 1
            self._drawings.put((drawing, fleeting))
        self._copying_cost = time.thread_time() - used
        gap = min(max(self._painting_cost / PAINTING_SHARE, SHORTEST_GAP), SMOOTH_GAP)
        # A picture that was a little late does not put off the next.
        self._next = max(self._next, began - gap / 2) + max(gap, self._copying_cost / COPYING_SHARE)

    def _renderer_for(self, size: tuple[int, int]) -> PixelRenderer:
        if self._renderer is None or self._made_for != (self._player.epoch, size):
            self._renderer = PixelRenderer(Scene(self._player.engine), size)
            self._made_for = self._player.epoch, size
        return self._renderer

    def _send_code(self) -> None:
        if (code := self._player.latest_code()) != self._code:
            self._code = code
            self._player.send(code)

    def _paint(self) -> None:
        encoder = JpegEncoder()
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise every
        # picture's memory would be handed back, and faulted in again.
        np.empty(30 << 20, np.uint8)
        while True:
            drawing, fleeting = self._drawings.get()
            used = time.thread_time()
            try:
                self._player.send(PagePicture(encoder.encode(drawing.image(), fleeting)))
            except Exception as error:
                self._faults.report(error)
                self._failed += 1
                self._wake()
            self._painting_cost = time.thread_time() - used
