"""The speakers as a live world sees them: a player process, started by the first sound.

The player cannot be a thread. A view that held the GIL for 15 ms, as one garbage collection does,
starved the device and made it click. ALSA also writes a screenful when it finds no card.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress

import msgspec

from sandbox.sound.drivers import Say
from sandbox.sounds import Levels, Timed

NO_DEVICE = 3  # the player's exit status


class PlayerOrder(msgspec.Struct):
    """A line of the player's input. Each has all the settings, so that any may be dropped."""

    timed: list[Timed]
    volume: float
    levels: tuple[Levels, float]  # and the time from which they hold
    folders: list[bytes]  # of the world's behaviours


class Speakers:
    """No call waits for the player. If that cannot play, this says so once and drops the rest."""

    def __init__(self, say: Say) -> None:
        self.working = True  # as far as is known
        self._say = say
        self._volume = 1.0
        self._levels: tuple[Levels, float] = {}, 0.0
        self._folders: list[bytes] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._waiting: deque[PlayerOrder] = deque(maxlen=256)
        self._changed = threading.Event()

    def set_volume(self, volume: float) -> None:
        changed, self._volume = volume != self._volume, volume
        if changed and self._process:
            self._queue([])

    def set_levels(self, levels: Levels, at: float) -> None:
        if levels != self._levels[0]:
            self._levels = levels, at
            if self._process:
                self._queue([])

    def set_folders(self, folders: list[str]) -> None:
        self._folders = [os.fsencode(folder) for folder in folders]

    def play(self, timed: list[Timed]) -> None:
        if self.working and not self._process:
            self._start()
        if self.working:
            self._queue(timed)

    def close(self) -> None:
        self.working = False
        self._changed.set()
        if self._process:
            try:
                self._process.wait(timeout=2)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()

    def _start(self) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sandbox.sound.outputs.device"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except OSError as error:
            self._give_up(f"The sound player cannot start ({error.strerror})")
            return
        for job in (self._feed, self._watch):
            threading.Thread(target=job, args=[self._process], daemon=True).start()

    def _queue(self, timed: list[Timed]) -> None:
        self._waiting.append(PlayerOrder(timed, self._volume, self._levels, self._folders))
        self._changed.set()

    def _feed(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        with suppress(OSError), process.stdin as pipe:  # `_watch` reports a player that has gone
            while self.working:
                self._changed.wait()
                self._changed.clear()
                while self._waiting:
                    pipe.write(msgspec.json.encode(self._waiting.popleft()) + b"\n")
                pipe.flush()

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        with process.stdout as notices:
            for line in notices:
                self._say(json.loads(line))
        status = process.wait()
        if status == NO_DEVICE:
            self._give_up("No sound device was found")
        else:
            self._give_up(f"The sound player stopped with status {status}")

    def _give_up(self, reason: str) -> None:
        if self.working:
            self.working = False
            self._changed.set()
            self._say(f"{reason}; the world runs on without the speakers.")
