"""The player process: the mixer on the default sound device, each sound in time with its beat.

It reads orders and writes notices, each a line of JSON, and ends when its input does.
"""

from __future__ import annotations

import json
import os
import queue
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Generator
from pathlib import Path

import miniaudio
import msgspec

from sandbox.sound.drivers import Say
from sandbox.sound.mixer import Mixer
from sandbox.sound.outputs.speakers import NO_DEVICE, PlayerOrder
from sandbox.sound.samples import decoding  # noqa: F401  (or the first sample would wait for it)
from sandbox.sound.samples.loader import SampleLoader
from sandbox.sound.voices import Playable
from sandbox.sound.waves import SAMPLE_RATE
from sandbox.sounds import Bleep, Levels, Sample, Timed

_PERIOD_MS = 20  # of sound that the device asks for at a time
_PERIODS = 3  # that it holds
DELAY = 0.06  # seconds from beat to mixer: a period, the lookahead, and 35 ms for a tick to arrive
_STALE = 0.25  # seconds late at which a backlog comes in part-way, lest a stall end in a blast
_IDLE = 5  # seconds of silence after which the device is given back: feeding it takes 2% of a core


class DeviceFeeder:
    """Holds the device only while there is something to hear, and feeds it on its own thread."""

    def __init__(self, say: Say) -> None:
        self.folders: list[Path] = []  # of the world's behaviours
        self._mixer = Mixer()
        self._device: miniaudio.PlaybackDevice | None = None
        self._waiting: deque[list[Playable]] = deque(maxlen=4096)
        self._new_levels: deque[tuple[Levels, float]] = deque(maxlen=256)
        self._loader = SampleLoader(self._waiting.append, say)
        self._origins: deque[float] = deque(maxlen=100)
        self._latest = 0.0  # when the sounds last given begin
        self._silent_from = 0  # frame

    def set_volume(self, volume: float) -> None:
        self._mixer.volume = volume

    def set_levels(self, levels: Levels, at: float) -> None:
        self._new_levels.append((levels, at))

    def play(self, timed: list[Timed]) -> bool:
        """Returns whether there is a device to play on. One that was unplugged is replaced."""
        if timed:
            self._latest = timed[0][0]
        if hits := [(at, sound) for at, sound in timed if isinstance(sound, Sample)]:
            self._loader.request(hits, self.folders)
        if self._device is None or not self._device.running:
            self._release()
            self._origins.clear()
            self._silent_from = self._mixer.position
            stream = self._stream()
            next(stream)
            self._device = _open_device(stream)
        self._waiting.append([(at, sound, None) for at, sound in timed if isinstance(sound, Bleep)])
        return self._device is not None

    def rest_if_idle(self) -> None:
        if not self._waiting and self._mixer.position > self._silent_from + _IDLE * SAMPLE_RATE:
            self._release()

    def close(self) -> None:
        self._loader.close()
        self._release()

    def _release(self) -> None:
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
            self._hand_over(now, self._origin(now) - DELAY)
            frames = yield self._mixer.read(frames).tobytes()

    def _hand_over(self, now: float, origin: float) -> None:
        """Only the device's thread touches the mixer's voices."""
        while self._new_levels:
            self._mixer.set_levels(*self._new_levels.popleft(), origin)
        if arrived := [each for _ in range(len(self._waiting)) for each in self._waiting.popleft()]:
            stale = min(now - _STALE, self._latest)
            self._mixer.add([each for each in arrived if each[0] < stale], origin, part_way=True)
            self._mixer.add([each for each in arrived if each[0] >= stale], origin)
            self._silent_from = self._mixer.end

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
    # The device's thread gives up the GIL at each call to numpy, and may wait this long to get it.
    sys.setswitchinterval(0.0002)
    # Of PulseAudio, miniaudio asks for one period in all, which leaves 5 ms to mix in. The server
    # keeps half of this for the device's own buffer.
    os.environ.setdefault("PULSE_LATENCY_MSEC", str(2 * (_PERIODS - 1) * _PERIOD_MS))
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        # Not sys.stdin, whose lock would abort the interpreter if it exits during a read.
        for line in open(sys.stdin.fileno(), "rb", closefd=False):  # noqa: SIM115
            lines.put(line)
        lines.put(b"")

    def say(text: str) -> None:
        os.write(sys.stdout.fileno(), json.dumps(text).encode() + b"\n")

    feeder, levels = DeviceFeeder(say), None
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
            order = msgspec.json.decode(line, type=PlayerOrder)
            feeder.set_volume(order.volume)
            if order.levels != levels:
                feeder.set_levels(*(levels := order.levels))
            feeder.folders = [Path(os.fsdecode(folder)) for folder in order.folders]
            if order.timed and not feeder.play(order.timed):
                return NO_DEVICE
    finally:
        feeder.close()


if __name__ == "__main__":
    sys.exit(main())
