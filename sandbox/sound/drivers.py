"""Reaching things outside the package: optional libraries, noisy drivers, network addresses."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sandbox.errors import InputError

Say = Callable[[str], None]  # shows the user a line of plain text

_MOST_NOTICES = 20


def once(say: Say) -> Say:
    """A `say` that never repeats itself, and falls silent after _MOST_NOTICES."""
    said: set[str] = set()

    def say_once(text: str) -> None:
        if text not in said and len(said) < _MOST_NOTICES:
            said.add(text)
            say(text)

    return say_once


@contextmanager
def needing(extra: str, packages: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{extra.upper()} needs the '{extra}' extra, which is not installed: "
            f"pip install {packages}"
        ) from error


@contextmanager
def without_stderr() -> Iterator[None]:
    """Discard what C libraries print. ALSA and JACK write a screenful when they find no card."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def udp_address(text: str | int, lowest_port: int = 1) -> tuple[socket.AddressFamily, tuple]:
    """The family and socket address of "PORT", which is on loopback, or of "HOST:PORT"."""
    host, _, port = str(text).strip().rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and lowest_port <= int(port) <= 65535):
        raise InputError(
            f"{text!r} is not an OSC address; give PORT or HOST:PORT, with a port from 1 to 65535"
        )
    try:
        found = socket.getaddrinfo(host.strip("[]") or "127.0.0.1", int(port), 0, socket.SOCK_DGRAM)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot find the OSC host {host!r}") from error
    # "localhost" may list IPv6 first, and most music programs listen on IPv4 alone.
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address
