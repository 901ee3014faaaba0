"""Parameters set over OSC. A message carries a name and a value, and can do nothing else."""

from __future__ import annotations

import math
import re
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from sandbox.addresses import socket_address
from sandbox.errors import InputError, SandboxError, needing
from sandbox.sound.drivers import Say, once

Value = bool | int | float | str | tuple[float, ...]

_ADDRESS = re.compile(r"/sandbox/set/(?P<kind>\w[\w-]{0,99})/(?P<name>[^\W_]\w{0,99})")
_TYPE_TAGS = re.compile(r",([ihfd]{1,16}|[TFs])")
_LONGEST_TEXT = 200
_BUNDLE, _BUNDLE_HEADER = b"#bundle\0", 16
_LARGEST_PACKET = 65_535
_GATHER = 0.02  # seconds over which a fader's stream of values is reduced to the last
_MOST_AT_ONCE = 256  # different parameters in that time


class OscIn:
    """Listens on its own thread, and calls `set_parameter(kind, name, value)` from there."""

    def __init__(
        self, address: str | int, set_parameter: Callable[[str, str, Value], object], say: Say
    ) -> None:
        with needing("OSC", "python-osc", "osc"):
            from pythonosc import osc_message
            from pythonosc.parsing import osc_types
        self._osc_message, self._osc_types = osc_message, osc_types
        self._set_parameter, self._say = set_parameter, once(say)
        # Port 0 takes any that is free.
        family, place = socket_address(address, "an OSC address", lowest_port=0)
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        try:
            self._socket.bind(place)
        except OSError as error:
            self._socket.close()
            raise InputError(f"cannot listen for OSC on {address}: {error.strerror}") from error
        self.port: int = self._socket.getsockname()[1]
        self._closing = False
        self._thread = threading.Thread(target=self._listen, name="osc-in", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing = True
        self._thread.join(timeout=1)  # the callback may be waiting on a world that is stuck
        self._socket.close()

    def _listen(self) -> None:
        while not self._closing:
            if self._readable(0.1):
                for (kind, name), value in self._gather().items():
                    try:
                        self._set_parameter(kind, name, value)
                    except (SandboxError, AttributeError, TypeError, ValueError) as error:
                        self._say(f"OSC could not set {kind}.{name}: {error}")

    def _readable(self, within: float) -> bool:
        return bool(select.select([self._socket], [], [], within)[0])

    def _gather(self) -> dict[tuple[str, str], Value]:
        latest: dict[tuple[str, str], Value] = {}
        deadline = time.monotonic() + _GATHER
        while (left := deadline - time.monotonic()) > 0 and self._readable(left):
            for message in _messages(self._socket.recv(_LARGEST_PACKET)):
                try:
                    key, value = self._read(message)
                    if key not in latest and len(latest) == _MOST_AT_ONCE:
                        raise InputError(f"more than {_MOST_AT_ONCE} parameters at once")
                    latest[key] = value
                except InputError as error:
                    self._say(f"OSC ignored {error}.")
        return latest

    def _read(self, message: bytes) -> tuple[tuple[str, str], Value]:
        try:
            address, end = self._osc_types.get_string(message, 0)
            match = _ADDRESS.fullmatch(address)
            if not match or not match["name"].isupper():
                raise InputError(f"{address[:80]!r}: the form is /sandbox/set/KIND/NAME value")
            # Checked first because python-osc logs an unknown tag, on top of the view.
            tags = self._osc_types.get_string(message, end)[0] if message[end:] else ""
            if not _TYPE_TAGS.fullmatch(tags):
                raise InputError(f"{address}: it takes numbers, true, false or one string")
            values = self._osc_message.OscMessage(message).params
        except (self._osc_types.ParseError, self._osc_message.ParseError, UnicodeError) as error:
            raise InputError("a packet that is not OSC") from error
        values = [
            _checked(value, tag, address) for value, tag in zip(values, tags[1:], strict=True)
        ]
        return (match["kind"], match["name"]), values[0] if len(values) == 1 else tuple(values)


def _checked(value: Any, tag: str, address: str) -> Any:
    if tag in "fd" and not math.isfinite(value):
        raise InputError(f"{address}: {value} is not a finite number")
    if tag == "s" and (len(value) > _LONGEST_TEXT or not value.isprintable()):
        raise InputError(f"{address}: a string is at most {_LONGEST_TEXT} printable characters")
    return float(str(np.float32(value))) if tag == "f" else value  # 0.1, not 0.10000000149


def _messages(packet: bytes) -> Iterator[bytes]:
    """The messages in a packet, in order.

    python-osc's own reader recurses on nested bundles, and never returns from a negative size.
    """
    index, end = 0, len(packet)
    while index < len(packet):
        if packet.startswith(_BUNDLE, index):
            index += _BUNDLE_HEADER  # its elements follow, each after its size
        else:
            yield packet[index:end]
            index = end
        size = int.from_bytes(packet[index : index + 4])
        index += 4
        end = index + size
