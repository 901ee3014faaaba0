"""Sounds sent over OSC, in the package's own form or in SuperDirt's."""

from __future__ import annotations

import socket
import time
from collections.abc import Callable
from itertools import chain

from sandbox.addresses import socket_address
from sandbox.errors import needing
from sandbox.sound.drivers import Say
from sandbox.sound.outputs.superdirt import event
from sandbox.sounds import PORT_DELAY, Bleep, Sample, Timed

_LARGEST_FLOAT = 3.4e38  # of 32 bits

Argument = bool | int | float | str
Message = tuple[str, list[Argument]]
Form = Callable[[Bleep | Sample], list[Message]]


def plain(sound: Bleep | Sample) -> list[Message]:
    if isinstance(sound, Bleep):
        # Listeners count on the five arguments, and on their coming first in the packet.
        values: list[Argument] = [sound.freq, sound.amp, sound.length, sound.pan, sound.wave]
        return [("/sandbox/bleep", values), ("/sandbox/kind/bleep", [sound.kind, *values])]
    values = [sound.kind, sound.name, sound.n, sound.amp, sound.speed, sound.pan]
    return [("/sandbox/kind/sample", [*values, *chain(*sound.more.items())])]


def superdirt(sound: Bleep | Sample) -> list[Message]:
    return [("/dirt/play", [*chain(*event(sound).items())])]


class OscOut:
    """Sends each sound as a time-tagged bundle. Nobody need be listening."""

    def __init__(self, address: str, form: Form, say: Say) -> None:
        with needing("OSC", "python-osc", "osc"):
            from pythonosc.osc_bundle_builder import OscBundleBuilder
            from pythonosc.osc_message_builder import OscMessageBuilder
        self._new_bundle, self._new_message = OscBundleBuilder, OscMessageBuilder
        self._name, self._form, self._say = address, form, say
        family, self._address = socket_address(address, "an OSC address")
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def play(self, timed: list[Timed]) -> None:
        ahead = time.time() - time.monotonic() + PORT_DELAY
        for at, sound in timed:
            try:
                self._socket.sendto(self._bundle(self._form(sound), at + ahead), self._address)
            except OSError as error:
                self._say(f"OSC to {self._name} is not getting through: {error.strerror}.")

    def close(self) -> None:
        self._socket.close()

    def _bundle(self, messages: list[Message], due: float) -> bytes:
        bundle = self._new_bundle(due)  # type: ignore[arg-type]  # annotated int, takes seconds
        for address, arguments in messages:
            builder = self._new_message(address)
            for argument in arguments:
                builder.add_arg(_fitted(argument))
            bundle.add_content(builder.build())
        return bundle.build().dgram


def _fitted(value: Argument) -> Argument:
    """Within the types that every listener reads: numbers of 32 bits, and strings that end at 0."""
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, int) and abs(value) < 2**31:
        return value
    return float(min(max(value, -_LARGEST_FLOAT), _LARGEST_FLOAT))
