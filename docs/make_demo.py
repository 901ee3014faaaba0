"""Makes demo.gif from the real view: boids, an edit, a mistake, a split and a trace.

    python docs/make_demo.py        # needs the DejaVu Sans Mono font

The world runs at 10 ticks a second, and each new frame becomes a picture.
"""

import asyncio
import contextlib
import os
import tempfile
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.tui.app import SandboxApp

FILM = Path(__file__).resolve().with_name("demo.gif")
COLUMNS, ROWS, WIDE, HIGH = 124, 30, 8, 16
FONT = ImageFont.truetype("DejaVuSansMono.ttf", 13)
DOTS = {1: (0, 0), 2: (0, 1), 4: (0, 2), 64: (0, 3), 8: (1, 0), 16: (1, 1), 32: (1, 2), 128: (1, 3)}


@cache
def character(char, ink, paper):
    image = Image.new("RGB", (WIDE, HIGH), paper)
    pen = ImageDraw.Draw(image)
    if "⠀" <= char <= "⣿":
        for across, down in (spot for bit, spot in DOTS.items() if ord(char) & bit):
            pen.rectangle((across * 4, down * 4, across * 4 + 2, down * 4 + 2), ink)
    elif char == "▀":
        pen.rectangle((0, 0, WIDE, HIGH // 2 - 1), ink)
    else:
        pen.text((0, 0), char, ink, FONT)
    return image


def photograph(app):
    image = Image.new("RGB", (COLUMNS * WIDE, ROWS * HIGH))
    for y, strip in enumerate(app.screen._compositor.render_strips()):
        for x, (char, style) in enumerate((c, style) for text, style, _ in strip for c in text):
            ink = style.color.get_truecolor() if style and style.color else (213, 217, 232)
            paper = style.bgcolor.get_truecolor() if style and style.bgcolor else (8, 9, 14)
            image.paste(character(char, tuple(ink), tuple(paper)), (x * WIDE, y * HIGH))
    return image


async def perform(session):
    app, pictures = SandboxApp(session), []

    async def until(condition):
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.01)

    async def film(count):
        for _ in range(count):
            tick = app.live.feed.frame.tick
            await until(lambda: app.live.feed.frame.tick > tick)  # noqa: B023
            pictures.append(photograph(app))

    async def save(line, count):
        """Rewrite the line that colours the birds, and save."""
        editor = app.live.editor.pane
        source = editor.query_one("TextArea")
        row = next(y for y, text in enumerate(source.text.split("\n")) if "me.colour" in text)
        source.replace(f"    {line}", (row, 0), (row, len(source.document[row])))
        source.move_cursor((row, 4), center=True)
        await film(6)
        heard = len(session.news)
        editor.action_save()
        await until(lambda: len(session.news) > heard)
        await film(count)

    async with app.run_test(size=(COLUMNS, ROWS)) as pilot:
        await asyncio.wrap_future(session.evaluate("world.step(150)"))
        await until(lambda: app.live.feed.frame.picture and app.live.feed.frame.tick == 150)
        session.do("set_rate", 10)
        session.do("resume")
        await film(12)
        await pilot.press("e")
        await until(lambda: app.live.editor.has_focus_within)
        await save("me.colour = me.haeding.x", 18)
        await save("me.colour = me.pos.x / world.size[0]", 8)
        await pilot.press("escape", "|")
        await until(lambda: app.live.feed.frame.left)
        await film(10)
        session.do("set_parameter", "boid", "MATCH", 0.0)
        await film(45)
        await pilot.press("k", "space", "i", "e")
        await until(lambda: (trace := app.live.feed.frame.trace) and not trace.awaited)
        await pilot.pause(0.5)
        pictures += [photograph(app)] * 40
    return pictures


def main():
    os.environ["COLORTERM"] = "truecolor"
    launch = Launch("boids", seed=1, record=False, paused=True)
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home), Session(launch) as session:
        pictures = asyncio.run(perform(session))
    # One palette for all, so that what does not move costs nothing.
    samples = pictures[::8]
    sheet = Image.new("RGB", (COLUMNS * WIDE, ROWS * HIGH * len(samples)))
    for index, picture in enumerate(samples):
        sheet.paste(picture, (0, index * ROWS * HIGH))
    palette = sheet.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    first.save(FILM, save_all=True, append_images=rest, duration=100, loop=0)


if __name__ == "__main__":
    main()
