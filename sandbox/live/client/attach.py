"""The socket through which `sandbox attach` and `sandbox send` reach a running sandbox."""

from __future__ import annotations

import os
import secrets
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from msgspec import DecodeError
from msgspec.structs import replace

from sandbox.errors import SandboxError
from sandbox.live.client import session_folder
from sandbox.live.client.requester import Requester
from sandbox.live.messages import Cancel, News, Reply, Request
from sandbox.live.wire import Wire

ANSWER_WITHIN = 10.0  # seconds


class AttachServer:
    """The serving end. It is in the front process, so clients outlast a restart of the engine."""

    def __init__(self, folder: Path, requester: Requester) -> None:
        self._requester = requester
        self._address = str(folder / "socket")
        self._key = secrets.token_bytes(32)
        self._clients: set[Wire] = set()
        self._open = True
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self._address)
        self._listener.listen()
        with open(os.open(folder / "key", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(self._key)
        threading.Thread(target=self._accept, name="attach", daemon=True).start()

    def close(self) -> None:
        self._open = False
        with suppress(OSError), socket.socket(socket.AF_UNIX) as knock:
            knock.connect(self._address)  # closing a socket does not wake its `accept`
        for client in list(self._clients):
            client.hang_up()

    def _accept(self) -> None:
        with self._listener:
            while self._open:
                connection = Connection(self._listener.accept()[0].detach())
                threading.Thread(target=self._admit, args=(connection,), daemon=True).start()

    def _admit(self, connection: Connection) -> None:
        with suppress(AuthenticationError, EOFError, OSError, DecodeError), connection:
            deliver_challenge(connection, self._key)
            answer_challenge(connection, self._key)
            self._serve(Wire(connection))

    def _serve(self, client: Wire) -> None:
        running: dict[int, Future[Reply]] = {}

        def pass_on(news: News) -> None:
            client.send(news, droppable=True)

        def forward(request: Request) -> None:
            def answer(done: Future[Reply]) -> None:
                del running[request.number]
                client.send(replace(done.result(), number=request.number))

            name: Any = request.name  # the world refuses one that is no command
            running[request.number] = self._requester.do(name, *request.args, **request.keywords)
            running[request.number].add_done_callback(answer)

        self._clients.add(client)
        self._requester.on_news.append(pass_on)
        try:
            for message in client:
                if isinstance(message, Request):
                    forward(message)
                elif isinstance(message, Cancel) and (future := running.get(message.number or 0)):
                    self._requester.cancel(future)
        finally:
            self._requester.on_news.remove(pass_on)
            self._clients.discard(client)
            for future in list(running.values()):  # nobody is left to press Ctrl-C
                self._requester.cancel(future)
            client.hang_up()


class Attached(Requester):
    """The client's end: a link to the sandbox running in the current folder, or above it."""

    def __init__(self, near: Path | None = None) -> None:
        """One that is running in the folder `near`, or above it, comes first."""
        super().__init__()
        self._near = near

    def __enter__(self) -> Attached:
        self._wire = self._own = Wire(_connect(Path.cwd(), self._near))
        threading.Thread(target=self._listen, name="attached", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._own.hang_up()

    def _listen(self) -> None:
        for message in self._own:
            if isinstance(message, Reply):
                self._answer(message)
            elif isinstance(message, News):
                self.tell(message)
        self._end("the sandbox has closed")


def _connect(workspace: Path, near: Path | None) -> Connection:
    note, places = "", filter(None, (near, workspace))
    for folder in (each for place in places for each in session_folder.find_folders(place)):
        try:
            key = (folder / "key").read_bytes()
            connection = Client(str(folder / "socket"))
            if not connection.poll(ANSWER_WITHIN):
                raise SandboxError(f"the sandbox in {workspace} does not answer; is it suspended?")
            answer_challenge(connection, key)
            deliver_challenge(connection, key)
        except AuthenticationError:
            raise SandboxError(f"the sandbox in {workspace} refused the key") from None
        except (OSError, EOFError):
            note = " (one that was killed left a stale socket)"
        else:
            return connection
    raise SandboxError(f"no sandbox is running in {workspace}{note}; start one with `sandbox`")
