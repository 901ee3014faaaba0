"""Sounds played on a MIDI port, each a fixed time after its beat."""

from __future__ import annotations

import math
import threading
import time
from bisect import insort
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from sandbox.errors import InputError, needing
from sandbox.sound.drivers import Say, without_stderr
from sandbox.sound.midi import MidiChannels, TimedMessage
from sandbox.sounds import PORT_DELAY, Bleep, Sample, Timed

_MOST_WAITING = 4096  # moments, should a port stop taking messages


class MidiOut:
    """MIDI has no time tags, so a thread of its own sends each message when it is due."""

    def __init__(self, name: str, say: Say) -> None:
        with needing("MIDI", "supriya-midi", "midi"), without_stderr():
            self._port, self._name = _open_port(name)
        self._say = say
        self._channels = MidiChannels(general_midi=False)
        self._waiting: list[tuple[float, list[Bleep | Sample]]] = []  # in order of time
        self._changed = threading.Condition()
        self._closing = False
        self._thread = threading.Thread(target=self._send_when_due, name="midi-out", daemon=True)
        self._thread.start()

    def play(self, timed: list[Timed]) -> None:
        with self._changed:
            for at, together in groupby(timed, itemgetter(0)):
                # After a change of tempo, a sound may be due before a delayed one that waits.
                sounds = [sound for _, sound in together]
                insort(self._waiting, (at + PORT_DELAY, sounds), key=itemgetter(0))
            del self._waiting[:-_MOST_WAITING]
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()
        self._port.delete()  # a virtual port outlasts `close_port`

    def _send_when_due(self) -> None:
        while (messages := self._wait_for_messages()) is not None:
            self._send(messages)
        self._send(self._channels.release())  # or the instrument would hold them for ever

    def _wait_for_messages(self) -> list[TimedMessage] | None:
        with self._changed:
            while not self._closing:
                now = time.monotonic()
                press = self._waiting[0][0] if self._waiting else math.inf
                if press <= now:
                    return self._channels.press(self._waiting.pop(0)[1], now)
                if released := self._channels.release(now):
                    return released
                due = min(press, self._channels.next_release)
                self._changed.wait(None if due == math.inf else due - now)
        return None

    def _send(self, messages: Iterable[TimedMessage]) -> None:
        try:
            for _, message in messages:
                self._port.send_message(message)
        except Exception as error:  # RtMidi's errors come as several types
            self._say(f"MIDI to {self._name!r} is not getting through: {error}.")


def _open_port(name: str) -> tuple[Any, str]:
    """A new port for other programs to read if `name` is "virtual", else the one it names."""
    try:
        import supriya_midi

        port = supriya_midi.MidiOut(client_name="sandbox")
        if name.lower() == "virtual":
            return port.open_virtual_port("sandbox"), "sandbox"
        names = port.get_ports()
        found = _match(name, names)
        return port.open_port(names.index(found), "sandbox"), found
    except (ModuleNotFoundError, InputError):
        raise
    except Exception as error:  # as above, or a Linux without ALSA's library
        raise InputError(f"cannot open the MIDI port {name!r}: {error}") from error


def _match(name: str, ports: list[str]) -> str:
    matches = [name] if name in ports else [port for port in ports if name.lower() in port.lower()]
    if len(set(matches)) == 1:
        return matches[0]
    problem = "several MIDI ports match" if matches else "no MIDI port matches"
    choices = ", ".join(repr(port) for port in matches or [*ports, "virtual"])
    raise InputError(f"{problem} {name!r}; choose from {choices}")
