"""The view as a terminal receives it: frames a second, key to screen, a pause and a split.

    python benchmarks/view.py [split]

It runs the real command on a pseudo-terminal of 160x50 with 100,000 agents, and reads what is
written there. The split is of 10,000 boids. The terminal's own drawing is not included.
"""

import contextlib
import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time

import psutil

COLUMNS, ROWS = 160, 50
AGENTS = 100_000
WORLD = ["runaway", "--set", "size=[1200,800]", "--set", f"kinds.runaway.count={AGENTS}"]
BOIDS = ["boids", "--set", "size=[707,707]", "--set", "kinds.boid.count=10000", "--set", "rate=30"]
STYLES = re.compile(rb"\x1b\[[0-9;]*m")
TICK = re.compile(rb"running +tick ([\d,]+)")


class Terminal:
    def __init__(self, folder, world=WORLD, **variables):
        self.fd, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        keep = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [sys.executable, "-m", "sandbox", *world],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=folder,
            env=keep | {"TERM": "xterm-256color", "COLORTERM": "truecolor", **variables},
            start_new_session=True,
        )
        os.close(theirs)

    def press(self, keys):
        os.write(self.fd, keys.encode())

    def read(self, seconds, until=None):
        """What is written in the next `seconds`, or up to the text `until`, which must come."""
        end, written = time.perf_counter() + seconds, bytearray()
        while (left := end - time.perf_counter()) > 0:
            if select.select([self.fd], [], [], left)[0]:
                start = max(len(written) - 64, 0)
                written += os.read(self.fd, 1 << 20)
                if until and written.find(until.encode(), start) >= 0:
                    return written
        if until:
            raise TimeoutError(f"{until!r} never reached the screen")
        return written

    def cpu_seconds(self):
        """Of the view and of the engine process beneath it."""
        view = psutil.Process(self.process.pid)
        return sum(sum(each.cpu_times()[:2]) for each in [view, *view.children(recursive=True)])

    def close(self):
        self.press("\x11")
        with contextlib.suppress(OSError):
            self.read(5)
        self.process.kill()
        self.process.wait()


def frames_a_second(terminal, seconds=5):
    """A frame counts if it shows a tick that the last did not."""
    ticks = TICK.findall(STYLES.sub(b"", terminal.read(seconds)))
    ticks = sorted({int(tick.replace(b",", b"")) for tick in ticks})
    return len(ticks) / seconds, (ticks[-1] - ticks[0]) / seconds


def key_to_screen(terminal, key, shows):
    """The median, in ms, for a key that switches something on and off."""
    times = []
    for turn in range(25):
        start = time.perf_counter()
        terminal.press(key)
        terminal.read(5, until=shows)
        times.append(time.perf_counter() - start)
        terminal.press(key)
        terminal.read(0.2 + turn * 0.003)  # so as not to fall in step with the frames
    return statistics.median(times) * 1000


def paused_share(terminal, seconds=10):
    terminal.press(" ")
    terminal.read(5)
    before = terminal.cpu_seconds()
    terminal.read(seconds)
    return (terminal.cpu_seconds() - before) / seconds * 100


def split():
    """Flocks go on thickening, so each tick costs more than the last."""
    with tempfile.TemporaryDirectory() as at, contextlib.closing(Terminal(at, BOIDS)) as terminal:
        terminal.read(120, until="compiled")
        terminal.read(2)
        times = []
        for turn in range(9):
            start = time.perf_counter()
            terminal.press("|")
            terminal.read(5, until="since tick")
            times.append((time.perf_counter() - start) * 1000)
            terminal.read(0.3)
            if turn < 8:
                terminal.press("k")
                terminal.read(0.3 + turn * 0.003)
        terminal.press("3\x1b[B\x1b[C")  # the second slider, one step up
        terminal.read(5, until="≠")
        print(f"{statistics.median(times):7.1f}  ms from | to both sides of 10,000 boids")
        print(f"{times[0]:7.1f}  ms the first time, and {max(times):.1f} at most")
        for _ in range(4):
            tick = TICK.findall(STYLES.sub(b"", terminal.read(0.5)))[-1].decode()
            frames, ticks = frames_a_second(terminal, 8)
            print(f"{ticks:7.1f}  ticks a second of 30, and {frames:.1f} frames, from tick {tick}")


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Terminal(folder)) as terminal:
        terminal.read(120, until="compiled")
        terminal.press("+" * 8)
        terminal.read(10, until="flat out")
        terminal.read(1)
        frames, ticks = frames_a_second(terminal)
        own = key_to_screen(terminal, "m", "muted")
        redrawn = key_to_screen(terminal, "c", "▸")
        terminal.press("F")  # the picture over all of the terminal; the tick is not on screen then
        terminal.read(5)
        whole = terminal.read(5).count(f"\x1b[{ROWS // 2};1H".encode()) / 5
        terminal.press("F")
        paused = paused_share(terminal)
    print(f"{COLUMNS}x{ROWS}, {AGENTS:,} agents")
    print(f"{frames:7.1f}  frames a second, the engine flat out at {ticks:.0f} ticks")
    print(f"{whole:7.1f}  frames a second, full screen")
    print(f"{own:7.1f}  ms from a key to the status bar")
    print(f"{redrawn:7.1f}  ms from a key to a new picture")
    print(f"{paused:7.1f}  per cent of a core when paused, both processes")


if __name__ == "__main__":
    if sys.argv[1:] != ["split"]:
        main()
    split()
