"""The page's server. It is a thread of the front process, so it outlasts the engine's."""

from __future__ import annotations

import asyncio
import hmac
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sandbox.errors import InputError, needing
from sandbox.live.client.session import Session
from sandbox.live.messages import News, PageCode, PagePicture
from sandbox.live.own_faults import OwnFaults
from sandbox.web.address import listen_on, token_for, url_of
from sandbox.web.page import HEADERS, PAGE

with needing("the page", "aiohttp", "web"):
    from aiohttp import web

from sandbox.web.audience import Audience

LONGEST_MESSAGE = 256  # bytes, from a page
MOST_OTHER_CONNECTIONS = 64  # that are not viewers; each takes one of this process's descriptors
PING_SECONDS = 20.0
_UNHEARD = logging.Logger("web", logging.CRITICAL + 1)  # a bad request must not print on the view


class PageServer:
    """Listens from when it is made until it is closed, or its session ends."""

    def __init__(self, session: Session, address: str, code_shows: bool = True) -> None:
        self._listener = listen_on(address)
        try:
            self._token = token_for(self._listener.getsockname()[1])
        except InputError:
            self._listener.close()
            raise
        self.url = url_of(self._listener, self._token)
        self._session, self._audience = session, Audience(session.ask_for_pictures, code_shows)
        self._faults = OwnFaults(
            lambda text: session.tell(News("error", text)), "the page's server"
        )
        self._watching: set[web.RequestHandler] = set()
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._loop.set_exception_handler(self._on_fault)
        self._thread = threading.Thread(target=self._run, name="page server", daemon=True)
        session.on_page.append(self._receive)
        session.on_end.append(self.close)
        self._thread.start()

    @property
    def viewers(self) -> int:
        return len(self._audience.viewers)

    def show_code(self, shows: bool) -> None:
        """Code that does not show is not sent."""
        self._soon(self._audience.show_code, shows)

    def close(self) -> None:
        with suppress(ValueError):  # it is closed already
            self._session.on_page.remove(self._receive)
        self._soon(self._closing.set)
        self._thread.join(timeout=1)

    def _soon(self, call: Callable[..., None], *args: Any) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(call, *args)

    def _receive(self, message: PagePicture | PageCode) -> None:
        self._soon(self._audience.receive, message)

    def _on_fault(self, _loop: object, context: dict[str, Any]) -> None:
        if (error := context.get("exception")) and not isinstance(error, OSError):
            self._faults.report(error)

    def _run(self) -> None:
        with self._faults.survived(), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = web.Server(self._answer, access_log=None, logger=_UNHEARD)

        def connect() -> web.RequestHandler:
            others = [each for each in server.connections if each not in self._watching]
            for oldest in others[:-MOST_OTHER_CONNECTIONS]:
                oldest.force_close()
            return server()

        listening = await self._loop.create_server(connect, sock=self._listener)
        await self._closing.wait()
        listening.close()
        for connection in server.connections:
            if connection.transport:
                connection.transport.abort()  # closing would wait for a viewer that never reads

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        token = request.query.get("token", "").encode(errors="replace")
        if not hmac.compare_digest(token, self._token.encode()):
            return _refusal(403, "This needs the whole address that the sandbox shows.")
        if request.method not in ("GET", "HEAD"):
            return _refusal(405, "This page only watches.")
        if request.path == "/":
            return web.Response(text=PAGE, content_type="text/html", headers=HEADERS)
        if request.path != "/socket":
            return _refusal(404, "There is one page, at /.")
        socket = web.WebSocketResponse(
            heartbeat=PING_SECONDS, max_msg_size=LONGEST_MESSAGE, compress=False
        )
        await socket.prepare(request)
        self._watching.add(request.protocol)
        with self._faults.survived():
            await self._audience.serve(socket)
        self._watching.remove(request.protocol)
        return socket


def _refusal(status: int, text: str) -> web.Response:
    return web.Response(status=status, text=text, headers=HEADERS)
