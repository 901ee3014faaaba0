"""A world of one colour, and a viewer that speaks to the server as the page does."""

import asyncio
import contextlib
import io
import json
import re
from pathlib import Path

import aiohttp
import numpy as np
from PIL import Image

ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+/\?token=\w+")
RED, GREEN, BLUE = (220, 30, 30), (30, 220, 30), (30, 30, 220)
TILE = """\
def init(me, world):
    me.colour = "{colour}"


def act(me, world):
    me.colour = "{colour}"{more}
"""
FLOOR = """\
size = [8, 4]
seed = 1
rate = 50

[kinds.tile]
count = 32
"""


def name_of(colour):
    return "#" + bytes(colour).hex()


def tile(colour, more=""):
    return TILE.format(colour=name_of(colour), more=more)


def lay_floor():
    """floor.toml, with red tiles on every cell. Returns their behaviour's file."""
    Path("floor.toml").write_text(FLOOR)
    Path("tile.py").write_text(tile(RED))
    return Path("tile.py").absolute()


def share_of(image, colour):
    return (abs(np.asarray(image.convert("RGB")).astype(int) - colour).max(axis=2) < 20).mean()


class Spectator:
    def __init__(self, socket, size):
        self.socket, self.size, self.done = socket, size, 0
        self.picture = self.code = None

    async def report(self):
        width, height = self.size
        await self.socket.send_json({"width": width, "height": height, "done": self.done})

    async def until(self, condition):
        async with asyncio.timeout(30):
            while not (self.picture and self.code and condition()):
                message = await self.socket.receive()
                if message.type == aiohttp.WSMsgType.TEXT:
                    self.code = json.loads(message.data)
                else:
                    self.picture = Image.open(io.BytesIO(message.data))
                    self.done += 1
                    await self.report()

    async def sees(self, colour):
        await self.until(lambda: share_of(self.picture, colour) > 0.3)

    def lines(self, sort):
        rows = (pieces for each, _, pieces in self.code["rows"] if each == sort)
        return ["".join(text for _, text in pieces) for pieces in rows]

    async def closed(self):
        """The code that the server closes with."""
        async with asyncio.timeout(30):
            async for _ in self.socket:
                pass
        return self.socket.close_code


@contextlib.asynccontextmanager
async def spectating(url, size=(160, 80)):
    async with (
        aiohttp.ClientSession() as client,
        client.ws_connect(url.replace("/?", "/socket?")) as socket,
    ):
        spectator = Spectator(socket, size)
        await spectator.report()
        yield spectator
