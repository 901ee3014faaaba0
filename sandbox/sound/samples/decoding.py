"""A sound file as numbers, at its own rate."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from miniaudio import SampleFormat, ffi, lib

from sandbox.errors import InputError

MOST_SECONDS = 120
_FASTEST_RATE = 96_000  # above it, a file may hold only as many frames as it would at this rate
_BLOCK = 1 << 16  # frames


def decode(path: Path) -> tuple[np.ndarray, int]:
    """Float32 (channels, frames), with one channel or two, and the frames in a second."""
    with _decoder(path) as decoder:
        channels = min(decoder.outputChannels, 2)
    with _decoder(path, channels) as decoder:
        rate = decoder.outputSampleRate
        most = MOST_SECONDS * min(rate, _FASTEST_RATE)
        blocks, frames, count = [], 0, ffi.new("ma_uint64 *")
        while True:  # a header's length may be absent or wrong
            block = np.empty((_BLOCK, channels), np.float32)
            lib.ma_decoder_read_pcm_frames(decoder, ffi.from_buffer(block), _BLOCK, count)
            if not count[0]:
                break
            blocks.append(block[: count[0]])
            if (frames := frames + count[0]) > most:
                raise InputError(f"it is longer than the {most / rate:.4g} s that a sample may be")
    if not frames:
        raise InputError("it holds no sound")
    sound = np.concatenate(blocks).T
    if not np.isfinite(sound).all():
        raise InputError("some of its values are not numbers")
    return sound.clip(-8, 8, out=sound), rate  # floats may pass full scale, but not without end


@contextmanager
def _decoder(path: Path, channels: int = 0) -> Iterator[Any]:
    """miniaudio's own functions resample, roughly, unless told a rate that only this can tell."""
    path.open("rb").close()  # for the system's reason, if it cannot be read
    decoder = ffi.new("ma_decoder *")
    config = lib.ma_decoder_config_init(SampleFormat.FLOAT32.value, channels, 0)
    if sys.platform == "win32":
        status = lib.ma_decoder_init_file_w(str(path), ffi.addressof(config), decoder)
    else:
        status = lib.ma_decoder_init_file(os.fsencode(path), ffi.addressof(config), decoder)
    if status != lib.MA_SUCCESS:
        raise InputError("it is damaged, or is not WAV, AIFF, FLAC, Ogg Vorbis or MP3")
    try:
        yield decoder
    finally:
        lib.ma_decoder_uninit(decoder)
