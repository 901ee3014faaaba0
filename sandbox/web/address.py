"""Where the page is served, and the token without which it is not."""

from __future__ import annotations

import base64
import hmac
import ipaddress
import os
import secrets
import socket

import platformdirs

from sandbox.addresses import socket_address
from sandbox.errors import InputError
from sandbox.files import replacing

SECRET_BYTES = 32


def listen_on(text: str) -> socket.socket:
    """At "PORT", which is on loopback, or at "HOST:PORT". Port 0 is any that is free."""
    family, place = socket_address(text, "an address for the page", lowest_port=0)
    try:
        return socket.create_server(place, family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"cannot serve the page on {text}: {cause}") from None


def token_for(port: int) -> str:
    """The same in every run, so that an open page finds the next; and of no use on other ports."""
    digest = hmac.digest(_secret(), str(port).encode(), "sha256")
    return base64.b32encode(digest[:16]).decode().rstrip("=").lower()


def url_of(listener: socket.socket, token: str) -> str:
    host, port, *_ = listener.getsockname()
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/?token={token}"


def _secret() -> bytes:
    file = platformdirs.user_state_path("sandbox") / "web" / "secret"
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (file.exists() and file.stat().st_size == SECRET_BYTES):
            with replacing(file) as draft:
                os.fchmod(draft.fileno(), 0o600)
                draft.write(secrets.token_bytes(SECRET_BYTES))
        return file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot keep the page's secret here: {error.strerror}", file) from None
