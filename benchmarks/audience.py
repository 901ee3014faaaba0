"""The audience's window: pictures a second in a browser, and what they cost the terminal.

    python benchmarks/audience.py

It runs the real command on a pseudo-terminal, as `view.py` does, and watches its page in headless
Chromium at 1280x720, with the code showing. A picture counts if it differs from the last, and is
put on the page in an animation frame of its own. The browser has no GPU, and shares the machine.
For a browser on another machine, a viewer that only counts the pictures stands in.
"""

import asyncio
import contextlib
import re
import sys
import tempfile
import threading
import time
from pathlib import Path

import aiohttp
import view

sys.path.append(str(Path(__file__).absolute().parents[1] / "tests"))
from web.browsing import chromium  # noqa: E402

SECONDS = 6
RATE = 33  # ticks a second: a picture needs a new tick, so at 30 no more than 30 could be counted
BEHAVIOUR = """\
def init(me, world):
    me.shape = "{shape}"
    me.heading = me.random_direction()
    me.colour = me.random()


def act(me, world):
    me.pos += me.heading
"""
PRESET = """\
size = [640, 360]
space = "continuous"
seed = 1
rate = {rate}

[kinds.mover]
count = {count}
"""
CASES = [("arrow", 10_000), ("dot", 100_000)]
ADDRESS = re.compile(rb"http://[\d.:]+/\?token=\w+")
# Two pictures of one length would count once, so this can only count too few.
COUNTING = """
window.counted = 0;
const lengths = new WeakMap(), decode = createImageBitmap;
const context = CanvasRenderingContext2D.prototype, show = context.drawImage;
let last = [];
window.createImageBitmap = async (blob) => {
  const bitmap = await decode(blob);
  lengths.set(bitmap, blob.size);
  return bitmap;
};
context.drawImage = function (bitmap, ...place) {
  const now = [lengths.get(bitmap), document.timeline.currentTime];
  if (now[0] !== last[0] && now[1] !== last[1]) counted += 1;
  last = now;
  show.call(this, bitmap, ...place);
};
"""


def counted_in(browser):
    return browser.execute_script("return [counted, performance.now() / 1000]")


@contextlib.contextmanager
def viewer_elsewhere(address):
    """Gives a function like `counted_in`."""
    done, leaving = 0, False

    async def watch():
        nonlocal done
        async with (
            aiohttp.ClientSession() as client,
            client.ws_connect(address.replace("/?", "/socket?")) as socket,
        ):
            while not leaving:
                await socket.send_json({"width": 1280, "height": 720, "done": done})
                done += (await socket.receive()).type == aiohttp.WSMsgType.BINARY

    (thread := threading.Thread(target=asyncio.run, args=[watch()])).start()
    yield lambda: (done, time.perf_counter())
    leaving = True
    thread.join()


def figures(terminal, count=lambda: (0, time.perf_counter())):
    """Pictures, frames and ticks a second, and ms from a key to the status bar and to a picture."""
    terminal.read(2)
    before = count()
    frames, ticks = view.frames_a_second(terminal, SECONDS)
    after = count()
    pictures = (after[0] - before[0]) / (after[1] - before[1])
    keys = view.key_to_screen(terminal, "m", "muted"), view.key_to_screen(terminal, "c", "▸")
    return pictures, frames, ticks, *keys


def measure(browser, folder, shape, count):
    (folder / "mover.py").write_text(BEHAVIOUR.format(shape=shape))
    (folder / "movers.toml").write_text(PRESET.format(count=count, rate=RATE))
    command = ["movers.toml", "--silent", "--web", "0"]
    terminal = view.Terminal(folder, command, XDG_STATE_HOME=str(folder))
    with contextlib.closing(terminal):
        written = terminal.read(120, until="compiled") + terminal.read(1)
        address = ADDRESS.search(view.STYLES.sub(b"", written))[0].decode()
        for pace in (f"{RATE} ticks", "flat out"):
            if pace == "flat out":
                terminal.press("+" * 8)
                terminal.read(10, until="flat out")
            yield f"{pace}, no page", figures(terminal)
            with viewer_elsewhere(address) as count:
                yield f"{pace}, elsewhere", figures(terminal, count)
            browser.get(address)
            browser.execute_script(COUNTING)
            yield f"{pace}, here", figures(terminal, lambda: counted_in(browser))
            assert browser.execute_script("return [world.width, world.height]") == [1280, 720]
            browser.get("about:blank")


def main():
    titles = ["pictures/s", "frames/s", "ticks/s", "key, ms", "redraw, ms"]
    with chromium(1280, 720) as browser:
        for shape, count in CASES:
            print(f"{count:,} {shape}s".ljust(22), *(title.rjust(11) for title in titles))
            with tempfile.TemporaryDirectory() as folder:
                for label, row in measure(browser, Path(folder), shape, count):
                    print(f"  {label:20}", *(f"{figure:11.1f}" for figure in row), flush=True)


if __name__ == "__main__":
    main()
