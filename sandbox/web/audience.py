"""Who is watching, and what each is sent. All of it runs on the server's thread."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from sandbox.live.messages import PageCode, PagePicture
from sandbox.web.code_rows import code_message

MOST_VIEWERS = 50
LARGEST_PICTURE = (3840, 2160)
SMALLEST_SIDE = 64
UNDER_WAY = 3  # pictures to one viewer, so that it decodes one while others are made
AHEAD = 2  # of those, in the engine: one is copied while another is painted
STALLED_AFTER = 5.0  # seconds over a picture, after which a viewer has no say in their size
REPORT_SECONDS = 0.004  # between two reports that are read from one viewer

Size = tuple[int, int]
Side = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]


class ViewerReport(msgspec.Struct, forbid_unknown_fields=True):
    """The only thing that a page can say."""

    width: Side  # of its window, in the screen's own pixels
    height: Side
    done: int  # pictures shown

    @property
    def picture_size(self) -> Size:
        scale = min(1, LARGEST_PICTURE[0] / self.width, LARGEST_PICTURE[1] / self.height)
        width, height = round(self.width * scale), round(self.height * scale)
        return max(width, SMALLEST_SIDE), max(height, SMALLEST_SIDE)


class Viewer:
    def __init__(self, socket: web.WebSocketResponse) -> None:
        self.socket = socket
        self.size: Size | None = None  # until it has reported
        self.sent = self.done = 0
        self.sent_at = 0.0
        self.nudged = asyncio.Event()  # there may be something to send

    @property
    def room(self) -> int:
        """For more pictures."""
        return UNDER_WAY - (self.sent - self.done) if self.size else 0

    @property
    def stalled(self) -> bool:
        return not self.room and time.monotonic() - self.sent_at > STALLED_AFTER


class Audience:
    """Only the latest picture and code are kept, so a slow viewer skips and nothing queues."""

    def __init__(
        self, ask_for_pictures: Callable[[Size | None, int], None], code_shows: bool
    ) -> None:
        self.viewers: list[Viewer] = []
        self._ask_for_pictures = ask_for_pictures
        self._size: Size | None = None
        self._asked = 0  # pictures, since the last one came
        self._picture: PagePicture | None = None
        self._code, self._code_shows = PageCode(), code_shows
        self._listing: asyncio.Future[str] | None = None  # made when a viewer first needs it

    def receive(self, message: PagePicture | PageCode) -> None:
        if isinstance(message, PageCode):
            self._code, self._listing = message, None
        elif self._size:
            self._picture, self._asked = message, 0
        self._nudge_all()

    def show_code(self, shows: bool) -> None:
        self._code_shows, self._listing = shows, None
        self._nudge_all()

    async def serve(self, socket: web.WebSocketResponse) -> None:
        """Until the viewer leaves, or says anything but a report."""
        if len(self.viewers) >= MOST_VIEWERS:
            reason = f"{MOST_VIEWERS} are watching already; waiting for a place"
            await socket.close(code=WSCloseCode.TRY_AGAIN_LATER, message=reason.encode())
            return
        viewer = Viewer(socket)
        self.viewers.append(viewer)
        sending = asyncio.create_task(self._keep_sending(viewer))
        try:
            with suppress(msgspec.DecodeError):
                await self._read_reports(viewer)
        finally:
            sending.cancel()
            self.viewers.remove(viewer)
            self._ask()
        await socket.close(code=WSCloseCode.POLICY_VIOLATION, drain=False)

    async def _read_reports(self, viewer: Viewer) -> None:
        async for message in viewer.socket:
            if message.type != WSMsgType.TEXT:
                return
            report = msgspec.json.decode(message.data, type=ViewerReport)
            viewer.size, viewer.done = report.picture_size, min(report.done, viewer.sent)
            viewer.nudged.set()
            await asyncio.sleep(REPORT_SECONDS)

    async def _keep_sending(self, viewer: Viewer) -> None:
        picture = listing = None
        with suppress(ConnectionError):  # its reader notices too
            while await viewer.nudged.wait():
                viewer.nudged.clear()
                new = self._picture if viewer.room and self._picture is not picture else None
                if new:
                    picture, viewer.sent, viewer.sent_at = new, viewer.sent + 1, time.monotonic()
                self._ask()
                if new:
                    await viewer.socket.send_bytes(new.jpeg)
                if picture and (latest := self._listed()) is not listing and latest.done():
                    listing = latest
                    await viewer.socket.send_str(listing.result())

    def _listed(self) -> asyncio.Future[str]:
        if self._listing is None:
            code = self._code if self._code_shows else PageCode()
            self._listing = asyncio.get_running_loop().run_in_executor(None, code_message, code)
            self._listing.add_done_callback(lambda _: self._nudge_all())
        return self._listing

    def _nudge_all(self) -> None:
        for viewer in self.viewers:
            viewer.nudged.set()

    def _ask(self) -> None:
        """For pictures that suit the largest window, and no more than someone has room for."""
        sizes = [each.size for each in self.viewers if each.size and not each.stalled]
        # An upright phone may have more pixels than the projector.
        size = max(sizes, key=lambda size: (size[0] >= size[1], size[0] * size[1]), default=None)
        if size is None:
            if self._size:
                self._size, self._picture, self._asked = None, None, 0
                self._ask_for_pictures(None, 0)
            return
        more = min(max(each.room for each in self.viewers), AHEAD)
        if more and (size != self._size or more > self._asked):
            self._size, self._asked = size, more
            self._ask_for_pictures(size, more)
