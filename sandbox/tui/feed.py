"""The view's end of a session: frames and news arrive as messages, and commands leave as them."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace
from textual.message import Message
from textual.message_pump import MessagePump

from sandbox.live.client.requester import Requester
from sandbox.live.client.session import Session
from sandbox.live.messages import ChangedText, CommandName, Frame, Level, News, Reply
from sandbox.live.own_faults import OwnFaults
from sandbox.picture.camera import Camera

FRAME_SECONDS = 1 / 45
PATIENCE = 0.5  # seconds for which an expected value outlasts frames that disagree with it


@dataclass
class Say(Message):
    text: str
    level: Level = "notice"


def view_faults(session: Session) -> OwnFaults:
    return OwnFaults(lambda text: session.tell(News("error", text, session.frame.tick)), "the view")


async def reply_to(link: Requester, command: CommandName, *args: Any) -> Reply:
    # Shielded, since a link's futures are never cancelled.
    return await asyncio.shield(asyncio.wrap_future(link.do(command, *args)))


async def answer(link: Requester, command: CommandName, *args: Any) -> Any:
    """None for a failure, which arrives as news."""
    return (await reply_to(link, command, *args)).value


class Feed:
    """Calls `show`, `tell` and `on_changes` on the view's own thread."""

    def __init__(
        self, session: Session, show: Callable[[Frame], None], tell: Callable[[News], None]
    ) -> None:
        self.session, self._show, self._tell = session, show, tell
        self._latest = self._heard = self.frame = session.frame
        self.on_changes: Callable[[list[ChangedText]], None] = lambda changes: None
        self._expected: dict[str, tuple[Any, Future[Reply], float]] = {}
        self._taken = 0.0
        self._held_news: list[News] = []
        self._due: asyncio.TimerHandle | None = None
        self._open = False
        self.faults = view_faults(session)

    def open(self, pump: MessagePump) -> None:
        self._loop, self._pump = asyncio.get_running_loop(), pump
        self._open = True
        self.session.on_frame.append(self._on_frame)
        self.session.on_news.append(self._on_news)
        for news in list(self.session.news):
            self._tell(news)
        with self.faults.survived():
            self._take()

    def close(self) -> None:
        if self._open:
            self._open = False
            self.session.on_frame.remove(self._on_frame)
            self.session.on_news.remove(self._on_news)

    def soon(self, call: Callable[..., None], *args: Any) -> None:
        """From any thread."""

        def if_open() -> None:
            if self._open:
                with self.faults.survived():
                    call(*args)

        if self._open:
            self._pump.call_later(if_open)

    def _on_frame(self) -> None:
        """A frame may be replaced before it is taken, and its changes are in no other."""
        frame = self.session.frame
        self.soon(self._take_when_due)
        if frame.changes and frame is not self._heard:
            self._heard = frame
            self.soon(self.on_changes, frame.changes)

    def _on_news(self, news: News) -> None:
        self.soon(self._tell_or_hold, news)

    def _tell_or_hold(self, news: News) -> None:
        """News of a save waits for its frame, which a painting of its own would hold up.

        So does an error, which that frame may put in a panel instead.
        """
        if news.level in ("reload", "error") and not self._held_news:
            self._loop.call_later(FRAME_SECONDS, self.soon, self._tell_held)
        elif not self._held_news:
            self._tell(news)
            return
        self._held_news.append(news)

    def _tell_held(self) -> None:
        while self._held_news:
            self._tell(self._held_news.pop(0))

    def _take_when_due(self) -> None:
        wait = self._taken + FRAME_SECONDS - time.monotonic()
        frame, latest = self.session.frame, self._latest
        # The answer to a key or to a save does not wait its turn.
        if wait <= 0 or frame.camera != latest.camera or frame.marks[-1:] != latest.marks[-1:]:
            self._take()
        elif self._due is None:
            self._due = self._loop.call_later(wait, self.soon, self._take)

    def _start_waiting(self) -> None:
        if self._due is not None:
            self._due.cancel()
        self._due, self._taken = None, time.monotonic()

    def _take(self) -> None:
        self._start_waiting()
        self._latest = self.session.take_frame()
        self._tell_held()
        self._present()

    def _present(self) -> None:
        for name, (value, reply, asked) in list(self._expected.items()):
            settled = getattr(self._latest, name) == value or time.monotonic() > asked + PATIENCE
            if reply.done() and (settled or reply.result().error):
                del self._expected[name]
        expected = {name: value for name, (value, _, _) in self._expected.items()}
        self.frame = replace(self._latest, **expected)
        self._show(self.frame)

    def look(self, camera: Camera) -> None:
        self.session.look(camera)
        # Painting a frame that is already on its way would only hold up the answer.
        waiting = self._due is not None
        self._start_waiting()
        if waiting:
            self._take_when_due()

    def do(self, command: CommandName, *args: Any, **expected: Any) -> Future[Reply]:
        """Send a command. The frame's fields in `expected` change on screen at once, so that keys
        answer, and add up, even while the engine is deep in a tick."""
        reply = self.session.do(command, *args)
        if expected:
            self._expected |= {name: (to, reply, time.monotonic()) for name, to in expected.items()}
            self._present()
            reply.add_done_callback(lambda _: self.soon(self._settle))
        return reply

    def _settle(self) -> None:
        self._loop.call_later(PATIENCE, self.soon, self._present)
