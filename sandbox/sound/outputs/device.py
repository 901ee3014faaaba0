"""The player process: the mixer on the default sound device, each bleep in time with its beat.

It reads lines of JSON, `[volume, sounds]`, and ends when its input does.
"""

from __future__ import annotations

import queue
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator

import miniaudio
import msgspec

from sandbox.sound.mixer import Mixer
from sandbox.sound.outputs.speakers import NO_DEVICE
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import Timed

_PERIOD_MS = 20  # of sound that the device asks for at a time
_PERIODS = 3  # that it holds
DELAY = 0.06  # seconds from beat to mixer: a period, the lookahead, and 35 ms for a tick to arrive
_STALE = 0.25  # seconds late at which a backlog is dropped, lest a stall end in a blast
_IDLE = 5  # seconds of silence after which the device is given back: feeding it takes 2% of a core


class DeviceFeeder:
    """Holds the device only while there is something to hear, and feeds it on its own thread."""

    def __init__(self) -> None:
        self._mixer = Mixer()
        self._device: miniaudio.PlaybackDevice | None = None
        self._waiting: deque[list[Timed]] = deque(maxlen=256)
        self._origins: deque[float] = deque(maxlen=100)
        self._silent_from = 0  # frame

    def set_volume(self, volume: float) -> None:
        self._mixer.volume = volume

    def play(self, timed: list[Timed]) -> bool:
        """Returns whether there is a device to play on. One that was unplugged is replaced."""
        if self._device is None or not self._device.running:
            self.close()
            self._origins.clear()
            self._silent_from = self._mixer.position
            stream = self._stream()
            next(stream)
            self._device = _open_device(stream)
        if timed:
            self._waiting.append(timed)
        return self._device is not None

    def rest_if_idle(self) -> None:
        if not self._waiting and self._mixer.position > self._silent_from + _IDLE * SAMPLE_RATE:
            self.close()

    def close(self) -> None:
        if self._device is None:
            return
        if self._device.running and self._mixer.position < self._silent_from:
            self.set_volume(0)  # stopping in mid-wave would click
            time.sleep((_PERIODS + 2) * _PERIOD_MS / 1000)
        self._device.close()
        self._device = None

    def _stream(self) -> Generator[bytes, int, None]:
        frames = yield b""
        while True:
            now = time.monotonic()
            origin = self._origin(now)
            while self._waiting:
                timed = self._waiting.popleft()
                if now - timed[-1][0] < _STALE or not self._waiting:
                    self._mixer.add(timed, origin - DELAY)
                    self._silent_from = self._mixer.end
            frames = yield self._mixer.read(frames).tobytes()

    def _origin(self, now: float) -> float:
        """When the stream's first frame was due, by the computer's clock.

        A request for sound comes late by a varying amount, so the earliest recent estimate is the
        best. Forgetting older ones follows the drift between the two clocks.
        """
        estimate = now - self._mixer.position / SAMPLE_RATE
        if self._origins and estimate - min(self._origins) > _STALE:  # suspended, then resumed
            self._origins.clear()
        self._origins.append(estimate)
        return min(self._origins)


def _open_device(stream: Generator[bytes, int, None]) -> miniaudio.PlaybackDevice | None:
    # Left to itself, miniaudio falls back on a null device that plays to no one.
    unreal = {miniaudio.Backend.NULL, miniaudio.Backend.CUSTOM}
    for backend in sorted(miniaudio.get_enabled_backends() - unreal, key=lambda each: each.value):
        try:
            device = miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32,
                nchannels=2,
                sample_rate=SAMPLE_RATE,
                buffersize_msec=_PERIOD_MS,
                callback_periods=_PERIODS,
                backends=[backend],
                app_name="sandbox",
            )
            device.start(stream)
        except miniaudio.MiniaudioError:
            continue
        return device
    return None


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C in the terminal is for the REPL
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        # Not sys.stdin, whose lock would abort the interpreter if it exits during a read.
        for line in open(sys.stdin.fileno(), "rb", closefd=False):  # noqa: SIM115
            lines.put(line)
        lines.put(b"")

    feeder = DeviceFeeder()
    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            feeder.rest_if_idle()
            try:
                line = lines.get(timeout=1)
            except queue.Empty:
                continue
            if not line:
                return 0
            volume, timed = msgspec.json.decode(line, type=tuple[float, list[Timed]])
            feeder.set_volume(volume)
            if timed and not feeder.play(timed):
                return NO_DEVICE
    finally:
        feeder.close()


if __name__ == "__main__":
    sys.exit(main())
