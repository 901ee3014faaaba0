"""Pictures as JPEG, coarser where a moving crowd would be slow to send and to decode."""

from __future__ import annotations

import tempfile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image

# Each takes about a quarter fewer bytes than the last. "4:2:0" dulls the colour of thin shapes.
QUALITIES = ((90, "4:4:4"), (80, "4:4:4"), (65, "4:4:4"), (70, "4:2:0"), (55, "4:2:0"))
# Bytes to a pixel. They are more than one step apart, so that the quality settles.
COARSER_ABOVE, FINER_BELOW = 0.42, 0.25


class JpegEncoder:
    def __init__(self) -> None:
        self._step = 0

    def encode(self, image: Image, fleeting: bool) -> bytes:
        """A picture that will stay long enough to be studied has the best quality."""
        quality, subsampling = QUALITIES[self._step if fleeting else 0]
        # Pillow lets other threads run only while it encodes into a real file.
        with tempfile.TemporaryFile(buffering=0) as file:
            image.save(file, "JPEG", quality=quality, subsampling=subsampling)
            file.seek(0)
            jpeg = file.read()
        if fleeting:
            density = len(jpeg) / (image.width * image.height)
            step = self._step + (density > COARSER_ABOVE) - (density < FINER_BELOW)
            self._step = min(max(step, 0), len(QUALITIES) - 1)
        return jpeg
