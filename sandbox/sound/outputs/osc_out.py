"""Bleeps sent over OSC, in the package's own form or in SuperDirt's."""

from __future__ import annotations

import socket
import time
from collections.abc import Callable

from sandbox.addresses import socket_address
from sandbox.sound.drivers import Say, needing
from sandbox.sounds import Bleep, Timed

DELAY = 0.1  # seconds from a beat to its time tag, for the receiver to schedule it in

Message = tuple[str, list[float | int | str]]
Form = Callable[[float, float, float, float, str], Message]

_DIRT_SYNTHS = {
    "sine": "superfork",
    "triangle": "superchip",
    "square": "supersquare",
    "saw": "supersaw",
    "noise": "supernoise",
}


def plain(freq: float, amp: float, length: float, pan: float, wave: str) -> Message:
    return "/sandbox/bleep", [freq, amp, length, pan, wave]


def superdirt(freq: float, amp: float, length: float, pan: float, wave: str) -> Message:
    values: dict[str, float | int | str] = {
        "s": _DIRT_SYNTHS[wave],
        "freq": freq,
        "gain": amp**0.25,  # SuperDirt raises it to the fourth power
        "sustain": length,
        "pan": (pan + 1) / 2,
        "orbit": 0,
    }
    return "/dirt/play", [part for pair in values.items() for part in pair]


class OscOut:
    """Sends each bleep as a time-tagged bundle of one message. Nobody need be listening."""

    def __init__(self, address: str, form: Form, say: Say) -> None:
        with needing("osc", "python-osc"):
            from pythonosc.osc_bundle_builder import OscBundleBuilder
            from pythonosc.osc_message_builder import OscMessageBuilder
        self._new_bundle, self._new_message = OscBundleBuilder, OscMessageBuilder
        self._name, self._form, self._say = address, form, say
        family, self._address = socket_address(address, "an OSC address")
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def play(self, timed: list[Timed]) -> None:
        ahead = time.time() - time.monotonic() + DELAY
        try:
            for at, each in timed:
                if isinstance(each, Bleep):
                    message = self._form(each.freq, each.amp, each.length, each.pan, each.wave)
                    self._socket.sendto(self._bundle(message, at + ahead), self._address)
        except OSError as error:
            self._say(f"OSC to {self._name} is not getting through: {error.strerror}.")

    def close(self) -> None:
        self._socket.close()

    def _bundle(self, message: Message, due: float) -> bytes:
        address, arguments = message
        builder = self._new_message(address)
        for argument in arguments:
            builder.add_arg(argument)
        bundle = self._new_bundle(due)  # type: ignore[arg-type]  # annotated int, takes seconds
        bundle.add_content(builder.build())
        return bundle.build().dgram
