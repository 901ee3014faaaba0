"""Pictures and code for the audience's page. The main thread copies, and another paints."""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import TYPE_CHECKING

from sandbox.live.messages import PageCode, PageLook, PagePicture
from sandbox.live.own_faults import OwnFaults
from sandbox.live.server.player import Player
from sandbox.picture.camera import Camera
from sandbox.picture.pixels.drawing import Drawing
from sandbox.picture.pixels.renderer import FLASH_SECONDS, TURNING, PixelRenderer
from sandbox.picture.scene import Scene

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_SECONDS = 1 / 60
COPYING_SHARE = 0.2  # of the main thread's time, at most
LONGEST_TURN = 0.25  # seconds' worth between two pictures, or a pause would end in a jump
QUALITY = 85


class PagePictures:
    """Answers each `PageLook` with one picture. All but `_paint` is for the main thread."""

    def __init__(self, player: Player, wake: Callable[[], None]) -> None:
        self._player, self._wake = player, wake
        self._size: tuple[int, int] | None = None
        self._camera: Camera | None = None  # the performer's
        self._own_camera = Camera()  # for a performer who has no view
        self._renderer: PixelRenderer | None = None
        self._made_for: tuple[int, tuple[int, int]] | None = None  # its epoch and size
        self._code: PageCode | None = None  # as last sent
        self._asked = False
        self._stale = True
        self._drawn_at = self._cost = self._fading_until = 0.0
        self._drawings: SimpleQueue[Drawing] = SimpleQueue()
        self._faults = OwnFaults(lambda text: player.tell("error", text), "the audience's picture")
        threading.Thread(target=self._paint, name="page pictures", daemon=True).start()

    def ask(self, look: PageLook) -> None:
        self._stale |= look.size != self._size
        self._size, self._asked = look.size, look.size is not None
        if look.size is None:
            self._renderer = self._code = None

    def follow(self, camera: Camera | None) -> None:
        self._stale |= camera != self._camera
        self._camera = camera

    def world_changed(self) -> None:
        self._stale = True

    def after_tick(self, bleeped: bool) -> None:
        if self._size:
            now = time.monotonic()
            with self._faults.survived():
                self._renderer_for(self._size).record_tick(now)
            if bleeped and (self._camera is None or self._camera.flashes):
                self._fading_until = now + FLASH_SECONDS

    def due(self, next_tick: float | None) -> float | None:
        """When to `draw`; None if there is no call to, or if it would make that tick late."""
        if not (self._asked and self._stale and self._drawings.empty()):
            return None
        due = self._drawn_at + max(PICTURE_SECONDS, self._cost / COPYING_SHARE)
        late = next_tick is not None and max(time.monotonic(), due) + self._cost > next_tick
        return None if late else due

    def draw(self) -> None:
        assert self._size
        player, camera = self._player, self._camera
        began, used = time.monotonic(), time.thread_time()  # which a busy machine does not inflate
        turning = camera is None and player.running and player.engine.space.dims == 3
        if turning:
            self._own_camera.yaw += TURNING * min(began - self._drawn_at, LONGEST_TURN)
        self._drawn_at, self._stale = began, turning or began < self._fading_until
        with self._faults.survived():
            self._send_code()
            drawing = self._renderer_for(self._size).drawing(began, camera or self._own_camera)
            self._asked, self._cost = False, time.thread_time() - used
            self._drawings.put(drawing)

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
        while True:
            drawing = self._drawings.get()
            picture = None
            with self._faults.survived():
                picture = PagePicture(_jpeg(drawing.image()))
            if picture:
                self._player.send(picture)
            else:  # the look is still unanswered, so the next change has another try
                self._asked = self._size is not None
            self._wake()


def _jpeg(image: Image) -> bytes:
    # Pillow lets other threads run only while it encodes into a real file.
    with tempfile.TemporaryFile(buffering=0) as file:
        image.save(file, "JPEG", quality=QUALITY, subsampling="4:4:4")  # or thin shapes turn grey
        file.seek(0)
        return file.read()
