"""The recorders that draw the world: a still, an animation and a video."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sandbox.experiments.outputs.playthrough import Playthrough
from sandbox.experiments.outputs.readings import Observer
from sandbox.experiments.outputs.recorders import sound
from sandbox.files import replacing
from sandbox.picture.pixels.renderer import PixelRenderer
from sandbox.picture.scene import Scene

if TYPE_CHECKING:
    from PIL.Image import Image

    from sandbox.picture.pixels.code import CodeOverlay

USUAL_SIZE = 1280, 720  # of a video, and of any picture with code over it


@dataclass(frozen=True)
class PictureOptions:
    size: Sequence[int] | None = None  # None fits the picture to the world
    trails: bool = False
    code: CodeOverlay | None = None


class Painter:
    """Draws whichever world a playthrough has come to. Its seconds count from its own start."""

    def __init__(self, playing: Playthrough, options: PictureOptions, every: int = 1) -> None:
        self._playing, self._options, self._every = playing, options, every
        size = options.size or (USUAL_SIZE if options.code else None)
        self._size = (size[0], size[1]) if size else None
        self._began = playing.seconds
        self._recorded: int | None = None
        self._start_afresh()

    @property
    def seconds(self) -> float:
        return self._playing.seconds - self._began

    def record_tick(self, seconds: float = 0.0) -> int:
        """Let the world leave its mark, once a tick. Returns how many may pass unrecorded."""
        if self._jumps != self._playing.jumps:
            self._start_afresh()
        if self._recorded != self._playing.played:
            # Where it starts, any bleeps are those of a tick that is not heard.
            self._most = self._renderer.record_tick(
                -math.inf if self._recorded is None else seconds
            )
            self._recorded = self._playing.played
        return self._most

    def image(self, seconds: float | None = None) -> Image:
        """Without a time, it is of the latest tick and has no flashes."""
        image = self._renderer.image(seconds)
        self._size = image.size  # another world must fit the same file
        if code := self._options.code:
            tick_began = self._playing.seconds - 1 / self._playing.rate
            code.paint_over(image, tick_began if seconds is None else self._began + seconds)
        return image

    def _start_afresh(self) -> None:
        playing = self._playing
        rows = math.ceil(max(playing.length - playing.played, 0) / self._every)
        scene = Scene(playing.engine)
        self._renderer = PixelRenderer(scene, self._size, rows, self._options.trails)
        self._jumps, self._recorded = playing.jumps, None


@contextmanager
def still(playing: Playthrough, path: str, options: PictureOptions) -> Iterator[Observer]:
    painter = Painter(playing, options)
    try:
        yield painter.record_tick
    finally:
        with replacing(path) as file:
            painter.image().save(file, "PNG")


@contextmanager
def animation(
    playing: Playthrough, path: str, options: PictureOptions, every: int
) -> Iterator[Observer]:
    """A frame at the first tick, at the multiples of `every`, and at the last."""
    from sandbox.experiments.outputs.gif import GifWriter

    painter = Painter(playing, options, every)
    shown: int | None = None  # the ticks played by the latest frame

    def add() -> None:
        nonlocal shown
        gif.add(painter.image(), painter.seconds, 1 / playing.rate)
        shown = playing.played

    def observe() -> int:
        tick = playing.engine.tick
        if shown is None or tick % every == 0:
            painter.record_tick()
            if gif.has_room(painter.seconds):
                add()
        return every - tick % every

    with closing(GifWriter(path)) as gif:
        try:
            yield observe
        finally:
            if shown != playing.played:
                painter.record_tick()
                add()


@contextmanager
def video(
    playing: Playthrough,
    path: str,
    options: PictureOptions,
    ticks: int | None,
    notice: Callable[[str], None],
    stopping: Callable[[], bool],
) -> Iterator[Observer]:
    from sandbox.experiments.outputs.video import VideoWriter

    width, height = options.size or USUAL_SIZE
    size = width + width % 2, height + height % 2
    if size != (width, height):
        notice(f"a video's sides must be even, so this one is {size[0]}x{size[1]}")
    painter = Painter(playing, replace(options, size=size))
    writer = VideoWriter(path, playing.world.rate, ticks, size, painter.image, stopping)

    def observe() -> int:
        painter.record_tick(writer.seconds)
        return write()

    with sound(playing, writer) as write:
        yield observe
