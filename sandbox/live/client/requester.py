"""Asking a running world for things, whether this process started it or attached to it."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

from sandbox.live.messages import Cancel, CommandName, News, Reply, Request
from sandbox.live.wire import Wire

LONGEST_ENTRY = 1_000_000  # characters


class Requester:
    """Every method returns at once. Listeners are called on a thread of the link's."""

    def __init__(self) -> None:
        self.news: deque[News] = deque(maxlen=200)
        self.on_news: list[Callable[[News], None]] = []
        self.on_end: list[Callable[[], None]] = []
        self.ended: str | None = None  # why nothing will be answered any more
        self._wire: Wire | None = None  # requests wait in `_pending` while there is none
        self._pending: dict[int, tuple[Request, Future[Reply]]] = {}
        self._numbers = count(1)
        self._lock = threading.RLock()

    def do(self, command: CommandName, *args: Any, **keywords: Any) -> Future[Reply]:
        """Call a method of `Controls` between two ticks. A failure is the reply's `error`."""
        return self._request(command, *args, **keywords)

    def ask_for_the_beat(self) -> Future[Reply]:
        """Its value is those of a frame's fields that tell of the beat and the hold."""
        return self._request("beat")

    def _request(self, name: str, /, *args: Any, **keywords: Any) -> Future[Reply]:
        future: Future[Reply] = Future()
        future.set_running_or_notify_cancel()  # only `cancel` below can call it off
        with self._lock:
            request = Request(next(self._numbers), name, list(args), keywords)
            self._pending[request.number] = request, future
            if self.ended:
                self._answer(Reply(request.number, error=self.ended))
            else:
                self._post(request)
        return future

    def evaluate(self, code: str) -> Future[Reply]:
        """Run a REPL entry between two ticks, whole or not at all."""
        if len(code) > LONGEST_ENTRY:
            refusal: Future[Reply] = Future()
            refusal.set_result(Reply(error=f"an entry may have {LONGEST_ENTRY:,} characters"))
            return refusal
        return self.do("evaluate", code)

    def cancel(self, future: Future[Reply] | None = None) -> None:
        """Call off one request, undoing it if it has begun; or whatever is running now."""
        with self._lock:
            numbers = [n for n, (_, pending) in self._pending.items() if pending is future]
            if self._wire is None:
                for number in numbers:
                    self._answer(Reply(number, error="cancelled"))
            elif numbers or future is None:
                self._wire.send(Cancel(*numbers))

    def wait_for(self, future: Future[Reply]) -> Reply:
        """Block until the reply. Ctrl-C cancels that request, and nothing else."""
        while True:
            try:
                return future.result()
            except KeyboardInterrupt:
                self.cancel(future)

    def _post(self, request: Request) -> None:
        try:
            if self._wire:
                self._wire.send(request)
        except (TypeError, OverflowError, UnicodeError) as error:
            self._answer(Reply(request.number, error=str(error)))

    def _answer(self, reply: Reply) -> None:
        with self._lock:
            waiting = self._pending.pop(reply.number, None)
        if waiting:
            waiting[1].set_result(reply)

    def tell(self, news: News) -> None:
        """Pass news to every listener."""
        self.news.append(news)
        for listener in list(self.on_news):
            with suppress(Exception):  # it would end the link's thread, and the world with it
                listener(news)

    def _end(self, reason: str) -> None:
        with self._lock:
            self.ended, self._wire = reason, None
            for number in list(self._pending):
                self._answer(Reply(number, error=reason))
        for listener in list(self.on_end):
            listener()
