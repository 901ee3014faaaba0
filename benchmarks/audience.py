"""The audience's window: pictures a second in a browser, and what they cost the terminal.

    python benchmarks/audience.py

It runs the real command on a pseudo-terminal, as `view.py` does, and watches its page in headless
Chromium at 1280x720, with the code showing. A picture counts if it differs from the last, and is
put on the page in an animation frame of its own. The browser has no GPU, and shares the machine.
"""

import contextlib
import re
import sys
import tempfile
from pathlib import Path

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


def figures(terminal, browser=None):
    """Pictures, frames and ticks a second, and ms from a key to the status bar and to a picture."""

    def count():
        script = "return [counted, performance.now() / 1000]"
        return browser.execute_script(script) if browser else None

    terminal.read(2)
    before = count()
    frames, ticks = view.frames_a_second(terminal, SECONDS)
    after = count()
    pictures = (after[0] - before[0]) / (after[1] - before[1]) if browser else 0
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
            browser.get(address)
            browser.execute_script(COUNTING)
            yield f"{pace}, watched", figures(terminal, browser)
            assert browser.execute_script("return [world.width, world.height]") == [1280, 720]
            browser.get("about:blank")


def main():
    titles = ["pictures/s", "frames/s", "ticks/s", "key, ms", "redraw, ms"]
    with chromium(1280, 720) as browser:
        for shape, count in CASES:
            print(f"{count:,} {shape}s".ljust(20), *(title.rjust(11) for title in titles))
            with tempfile.TemporaryDirectory() as folder:
                for label, row in measure(browser, Path(folder), shape, count):
                    print(f"  {label:18}", *(f"{figure:11.1f}" for figure in row), flush=True)


if __name__ == "__main__":
    main()
