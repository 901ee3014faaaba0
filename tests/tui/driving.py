"""Driving the view on a real session, and reading its screen."""

import asyncio
import contextlib
import functools
import textwrap
import time
from pathlib import Path

from textual._context import visible_screen_stack
from textual.events import Key, MouseDown, MouseMove, MouseUp
from textual.keys import _character_to_key

from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.tui.app import SandboxApp

WALKER = '''\
"""Walks east."""

STRIDE = 1
SHARE = 0.2
LOUD = False
WORD = "hello"


def init(me, world):
    me.energy = 5.0


def sense(me, world):
    me.intend(me.pos + (STRIDE, 0))


def act(me, world):
    if me.granted:
        me.pos = me.intended


def update(world):
    world.measure("twice", 2 * world.tick)
'''

FIELD = """\
about = "Three walkers and a rock."
size = [16, 8]
seed = 1

[kinds.walker]
at = [[2, 1], [8, 4], [4, 6]]

[kinds.rock]
behaviour = ""
at = [[5, 6]]

[layers.scent]
"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")


def in_a_loop(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


async def drag(view, start, end, button=1):
    for kind, (x, y) in ((MouseDown, start), (MouseMove, end), (MouseUp, end)):
        view.app.post_message(kind(None, x, y, 0, 0, button, False, False, False))
    await view.keys()


class View:
    def __init__(self, pilot, session):
        self.pilot, self.session, self.app = pilot, session, pilot.app
        self.live = pilot.app.live

    @property
    def text(self):
        # Without this a dialog would be rendered over a blank, and Textual would cache that.
        visible_screen_stack.set(self.app._background_screens)
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def frame(self):
        return self.live.feed.frame

    def send(self, key):
        char = key if len(key) == 1 else " " if key == "space" else None
        self.app.post_message(Key(_character_to_key(key) if len(key) == 1 else key, char))

    async def keys(self, *keys):
        """Without Pilot's wait for an idle process, which a running world never gives."""
        for key in keys:
            self.send(key)
        await self.pilot.pause(0)
        await self.until(lambda: not self.app.input_waits)

    async def enter(self, text):
        await self.keys(*("space" if char == " " else char for char in text), "enter")

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, f"still waiting, with this on screen:\n{self.text}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def loses(self, text):
        await self.until(lambda: text not in self.text)

    async def settled(self):
        """Wait for a picture made for the canvas and camera as they are now."""
        world_view = self.live.world_view
        await self.pilot.pause(0)
        await self.until(
            lambda: (
                self.frame.camera == world_view.camera
                and self.frame.picture.chars.shape[::-1] == world_view.canvas.size
            )
        )

    async def value(self, code):
        reply = await asyncio.wrap_future(self.session.evaluate(code))
        assert reply.error is None, reply.error
        return reply.value

    async def becomes(self, code, expected):
        deadline = time.monotonic() + 30
        while (value := await self.value(code)) != repr(expected):
            assert time.monotonic() < deadline, f"{code} is {value}, with\n{self.text}"
            await asyncio.sleep(0.02)

    def spot(self, text):
        """Where `text` first shows on the screen."""
        return next(
            (row.index(text), y) for y, row in enumerate(self.text.split("\n")) if text in row
        )

    def over(self, *cell):
        """The screen position of a cell of the world."""
        column, row = self.live.world_view.control.spot_of(list(cell))
        corner = self.live.world_view.canvas.region.offset
        return corner.x + column, corner.y + row


@contextlib.asynccontextmanager
async def viewing(world="field", size=(140, 44), picker=False, faults=False, **launch):
    launch = {"record": False, "paused": True, "tier": "interpreted", **launch}
    with Session(Launch(world, **launch)) as session:
        async with SandboxApp(session, picker).run_test(size=size) as pilot:
            view = View(pilot, session)
            await view.settled()
            yield view
            assert faults or not [news.text for news in session.news if "a fault in" in news.text]
