"""An animated GIF written a frame at a time, and complete after each."""

from __future__ import annotations

import io
from pathlib import Path

from PIL import GifImagePlugin
from PIL.Image import Image, Quantize

from sandbox.files import append, naming

_TRAILER = b";"
_DELAY_AT = 4  # bytes into a frame, in its graphic control extension
# In centiseconds, the format's unit. Browsers slow anything shorter down to 10.
_SHORTEST, _LONGEST = 2, 0xFFFF


class GifWriter:
    """Pillow's own `save_all` keeps every frame in memory, so its encoder is fed directly.

    Each frame begins at the centisecond nearest to its time, so rounding never adds up.
    """

    def __init__(self, path: str | Path) -> None:
        self._file = Path(path).open("wb", buffering=0)  # noqa: SIM115
        self._begins: int | None = None  # the latest frame, in centiseconds
        self._offset = 0  # of that frame in the file

    def has_room(self, seconds: float) -> bool:
        """Whether the latest frame would be on show for long enough, were the next one then."""
        return self._begins is None or round(seconds * 100) - self._begins >= _SHORTEST

    def add(self, frame: Image, seconds: float, lasting: float) -> None:
        """An image of the same size as the others. `lasting` counts if it is the last."""
        few = frame.getcolors(256) is not None  # then the slower median cut is exact
        frame = frame.quantize(method=Quantize.MEDIANCUT if few else Quantize.FASTOCTREE)
        begins = round(seconds * 100)
        header: list[bytes] = []
        if self._begins is None:
            header, _ = GifImagePlugin.getheader(frame.copy(), info={"loop": 0})
        elif self._begins and not self.has_room(seconds):  # it takes the latest frame's place
            begins = self._begins
            self._write_at(self._offset, _TRAILER)
            self._file.truncate()
        else:
            begins = max(begins, self._begins + _SHORTEST)
            self._set_delay(begins - self._begins)
        delay = _delay(round((seconds + lasting) * 100) - begins)
        data = GifImagePlugin.getdata(frame, duration=10 * delay, include_color_table=True)
        if header:
            append(self._file, [b"".join([*header, _TRAILER])])
        self._offset, self._begins = self._extend(b"".join(data)), begins

    def close(self) -> None:
        self._file.close()

    def _extend(self, frame: bytes) -> int:
        """The trailer gives way only once there has proved to be room."""
        append(self._file, [frame[len(_TRAILER) :] + _TRAILER])
        offset = self._file.seek(0, io.SEEK_END) - len(frame) - len(_TRAILER)
        self._write_at(offset, frame[: len(_TRAILER)])
        return offset

    def _set_delay(self, delay: int) -> None:
        self._write_at(self._offset + _DELAY_AT, _delay(delay).to_bytes(2, "little"))

    def _write_at(self, offset: int, data: bytes) -> None:
        with naming(self._file.name):
            self._file.seek(offset)
            self._file.write(data)


def _delay(centiseconds: int) -> int:
    return min(max(centiseconds, _SHORTEST), _LONGEST)
