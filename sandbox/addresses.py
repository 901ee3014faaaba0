"""A network address, as an option gives it."""

from __future__ import annotations

import socket

from sandbox.errors import InputError


def socket_address(
    text: str | int, what: str, lowest_port: int = 1
) -> tuple[socket.AddressFamily, tuple]:
    """Of "PORT", which is on loopback, or of "HOST:PORT". `what` is its name in a message."""
    host, _, port = str(text).strip().rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and lowest_port <= int(port) <= 65535):
        raise InputError(
            f"{text!r} is not {what}; give PORT or HOST:PORT, with a port from 1 to 65535"
        )
    try:
        found = socket.getaddrinfo(host.strip("[]") or "127.0.0.1", int(port), 0, socket.SOCK_DGRAM)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot find the host {host!r}") from error
    # "localhost" may list IPv6 first, and most music programs listen on IPv4 alone.
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address
