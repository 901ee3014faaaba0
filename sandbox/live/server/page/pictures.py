"""Pictures and code for the audience's page. The main thread copies, and another paints."""

from __future__ import annotations

import tempfile
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import TYPE_CHECKING

from PIL import ImageOps

from sandbox.live.messages import PageCode, PageLook, PagePicture
from sandbox.live.own_faults import OwnFaults
from sandbox.live.server.player import Player
from sandbox.picture.camera import Camera
from sandbox.picture.palette import BACKGROUND
from sandbox.picture.pixels.renderer import PixelRenderer
from sandbox.picture.scene import Scene

if TYPE_CHECKING:
    from PIL.Image import Image

PICTURE_SECONDS = 1 / 60
COPYING_SHARE = 0.2  # of the main thread's time, at most
FADING_SECONDS = 0.5  # after a bleep, in which pictures change though the world does not
QUALITY = 85


class PagePictures:
    """Answers each `PageLook` with one picture. All but `_paint` is for the main thread."""

    def __init__(self, player: Player, wake: Callable[[], None]) -> None:
        self._player, self._wake = player, wake
        self._size: tuple[int, int] | None = None
        self._camera: Camera | None = None
        self._renderer: PixelRenderer | None = None
        self._drawn: tuple[Scene, tuple[int, int]] | None = None  # what the renderer is for
        self._code: PageCode | None = None  # as last sent
        self._asked = False
        self._stale = True
        self._next = self._cost = self._fading_until = 0.0
        self._seconds, self._clock_read = 0.0, time.monotonic()
        self._drawings: SimpleQueue[Callable[[], Image]] = SimpleQueue()
        self._faults = OwnFaults(lambda text: player.tell("error", text), "the audience's picture")
        threading.Thread(target=self._paint, name="page pictures", daemon=True).start()

    def ask(self, look: PageLook) -> None:
        self._stale |= look.size != self._size
        self._size, self._asked = look.size, look.size is not None
        if look.size is None:
            self._renderer = self._drawn = self._code = None

    def follow(self, camera: Camera | None) -> None:
        self._stale |= camera != self._camera
        self._camera = camera

    def world_changed(self) -> None:
        self._stale = True

    def after_tick(self, bleeped: bool) -> None:
        if self._size:
            with self._faults.survived():
                self._renderer_for(self._size).record_tick()
            if bleeped and (self._camera is None or self._camera.flashes):
                self._fading_until = time.monotonic() + FADING_SECONDS

    def due(self, next_tick: float | None = None) -> float | None:
        """When to `draw`; None if there is no call to, or if it would make that tick late."""
        now = time.monotonic()
        changed = self._stale or now < self._fading_until
        if not (self._asked and changed and self._drawings.empty()):
            return None
        late = next_tick is not None and max(now, self._next) + self._cost > next_tick
        return None if late else self._next

    def draw(self) -> None:
        assert self._size
        began, self._stale = time.monotonic(), False
        with self._faults.survived():
            self._send_code()
            image = self._renderer_for(self._size).image()
            self._asked, self._cost = False, time.monotonic() - began
            size = self._size
            self._drawings.put(lambda: ImageOps.pad(image, size, color=BACKGROUND))
        self._next = began + max(PICTURE_SECONDS, self._cost / COPYING_SHARE)

    def _renderer_for(self, size: tuple[int, int]) -> PixelRenderer:
        scene, _ = Scene(self._player.engine).nested(self._camera.inside if self._camera else [])
        if self._renderer is None or self._drawn != (scene, size):
            self._renderer, self._drawn = PixelRenderer(scene, *size), (scene, size)
        return self._renderer

    def _send_code(self) -> None:
        if (code := self._player.latest_code()) != self._code:
            self._code = code
            self._player.send(code)

    def _paint(self) -> None:
        while True:
            paint = self._drawings.get()
            picture = None
            with self._faults.survived():
                picture = PagePicture(_jpeg(paint()))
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
