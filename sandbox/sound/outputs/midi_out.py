"""Bleeps played on a MIDI port, each a fixed time after its beat."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.sound.drivers import Say, needing, without_stderr
from sandbox.sound.midi import HeldKeys, TimedMessage
from sandbox.sounds import Bleep, Sample, Timed

DELAY = 0.1  # seconds


class MidiOut:
    """MIDI has no time tags, so a thread of its own sends each message when it is due."""

    def __init__(self, name: str, say: Say) -> None:
        with needing("midi", "mido python-rtmidi"), without_stderr():
            import mido

            self._port = _open_port(mido, name)
        self._parse = mido.Message.from_bytes
        self._say = say
        self._keys = HeldKeys()
        self._waiting: deque[tuple[list[Bleep | Sample], float]] = deque(maxlen=4096)
        self._changed = threading.Condition()
        self._closing = False
        self._thread = threading.Thread(target=self._send_when_due, name="midi-out", daemon=True)
        self._thread.start()

    def play(self, timed: list[Timed]) -> None:
        with self._changed:
            for at, together in groupby(timed, itemgetter(0)):
                self._waiting.append(([sound for _, sound in together], at + DELAY))
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()
        self._port.close()

    def _send_when_due(self) -> None:
        while (messages := self._wait_for_messages()) is not None:
            self._send(messages)
        self._send(self._keys.release())  # or the instrument would hold them for ever

    def _wait_for_messages(self) -> list[TimedMessage] | None:
        with self._changed:
            while not self._closing:
                now = time.monotonic()
                press = self._waiting[0][1] if self._waiting else np.inf
                if press <= now:
                    return self._keys.press(self._waiting.popleft()[0], now)
                if released := self._keys.release(now):
                    return released
                due = min(press, self._keys.next_release)
                self._changed.wait(None if due == np.inf else due - now)
        return None

    def _send(self, messages: Iterable[TimedMessage]) -> None:
        try:
            for _, message in messages:
                self._port.send(self._parse(message))
        except Exception as error:  # each of mido's backends has errors of its own
            self._say(f"MIDI to {self._port.name!r} is not getting through: {error}.")


def _open_port(mido: Any, name: str) -> Any:
    """A new port for other programs to read if `name` is "virtual", else the one it names."""
    try:
        if name.lower() == "virtual":
            return mido.open_output("sandbox", virtual=True)
        return mido.open_output(_match(name, mido.get_output_names()))
    except (ImportError, InputError):
        raise
    except Exception as error:  # as above
        raise InputError(f"cannot open the MIDI port {name!r}: {error}") from error


def _match(name: str, ports: list[str]) -> str:
    matches = [name] if name in ports else [port for port in ports if name.lower() in port.lower()]
    if len(set(matches)) == 1:
        return matches[0]
    problem = "several MIDI ports match" if matches else "no MIDI port matches"
    choices = ", ".join(repr(port) for port in matches or [*ports, "virtual"])
    raise InputError(f"{problem} {name!r}; choose from {choices}")
