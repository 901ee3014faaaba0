"""An MP4 file of H.264 and AAC, encoded as the run goes by PyAV (the `video` extra)."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from os import PathLike
from typing import BinaryIO

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL.Image import Image

from sandbox.api.sound_schedule import Heard
from sandbox.sound.outputs.mixing_writer import MixingWriter
from sandbox.sound.waves import SAMPLE_RATE

FRAME_RATE = 30
_H264 = {
    "preset": "veryfast",
    "crf": "18",
    "g": str(2 * FRAME_RATE),
    "bf": "0",  # reordered frames would be late in a player that ignores the file's edit list
    # Untagged, a player guesses the colours from the size.
    "colorspace": "bt709",
    "color_primaries": "bt709",
    "color_trc": "iec61966-2-1",
    "color_range": "tv",
}
_AAC = {"aac_coder": "fast"}  # the default coder distorts the frames around a drum's attack


class VideoWriter(MixingWriter):
    """A tick's picture begins at the frame that is nearest to its sounds.

    `paint` gives the world as it is now, for a time in the video. Its sides must be even.
    """

    MOST_HOURS = 6

    def __init__(
        self,
        path: str | PathLike[str],
        rate: float | None,
        ticks: int | None,
        size: tuple[int, int],
        paint: Callable[[float], Image],
        stopping: Callable[[], bool],
    ) -> None:
        super().__init__(path, rate, ticks)
        self._size, self._paint, self._stopping = size, paint, stopping
        self._frames = 0
        self._tick_began, self._tick_shown = 0.0, False

    def __call__(self, report: Heard) -> None:
        self._tick_began, self._tick_shown = self.seconds, False
        super().__call__(report)
        with self._writing():
            self._add_frames_until(self.seconds)

    def _begin(self, file: BinaryIO) -> None:
        # By name, since moving the index to the front opens the file a second time.
        self._container = av.open(file.name, "w", "mp4", options={"movflags": "+faststart"})
        self._draft.callback(self._abandon)
        self._picture = self._container.add_stream("libx264", FRAME_RATE, _H264)
        encoder = self._picture.codec_context
        encoder.width, encoder.height = self._size
        encoder.pix_fmt, encoder.thread_type = "yuv420p", "FRAME"
        self._sound = self._container.add_stream("aac", SAMPLE_RATE, _AAC, layout="stereo")
        self._sound.codec_context.bit_rate = 192_000
        self._reformatter = VideoReformatter()
        self._container.start_encoding()

    def _finish(self, interrupted: bool) -> None:
        if not (interrupted or self._stopping()):
            self._add_frames_until(self._mixer.audible_end / SAMPLE_RATE)  # as sounds ring out
        if not self._tick_shown:  # the end is always shown
            self._add_frame()
        self._mix_until(self._frames * SAMPLE_RATE // FRAME_RATE)
        for stream in (self._picture, self._sound):
            self._container.mux(stream.encode(None))
        self._container.close()

    def _abandon(self) -> None:
        with suppress(av.FFmpegError):  # a full disk fails again
            self._container.close()

    def _add_frames_until(self, seconds: float) -> None:
        """A very slow tick has thousands, and Ctrl-C does not wait for them."""
        while self._frames + 0.5 < seconds * FRAME_RATE:
            if self._tick_shown and self._stopping():
                break
            # The muxer holds back one stream until the other has come as far.
            self._mix_before(min(self._frames / FRAME_RATE, self.seconds))
            self._add_frame()

    def _add_frame(self) -> None:
        image = self._paint(max(self._frames / FRAME_RATE, self._tick_began))
        frame = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(np.asarray(image), "rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts, frame.time_base = self._frames, Fraction(1, FRAME_RATE)
        self._container.mux(self._picture.encode(frame))
        self._frames, self._tick_shown = self._frames + 1, True

    def _write_samples(self, samples: np.ndarray) -> None:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.T), "fltp", "stereo")
        # The encoder's priming comes before 0, where the edit list leaves it out.
        frame.pts, frame.time_base = self._mixer.position - len(samples), Fraction(1, SAMPLE_RATE)
        frame.sample_rate = SAMPLE_RATE
        self._container.mux(self._sound.encode(frame))
