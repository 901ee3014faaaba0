"""Live coding: from a save to the screen, memory over many reloads, and the beat through them.

    python benchmarks/live.py [screen] [first-tick] [memory] [beat]

With no part named, it runs them all.
"""

import contextlib
import os
import re
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import view
import workloads

from sandbox.formats.workspace import BUNDLED
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.sound.outputs.device import DELAY

BOID = (BUNDLED / "behaviours/boid.py").read_text()
COLOURS = re.compile(rb"8;2;(\d+);(\d+);(\d+)")
MIXING_AHEAD = 0.025  # seconds of the player's delay that its buffer and limiter use up


@contextlib.contextmanager
def workspace(count, rate=30):
    """Boids, at the bundled preset's density."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["SANDBOX_CACHE"] = f"{folder}/.cache"  # or an earlier run has compiled each save
        side = round((count / 0.02) ** 0.5)
        preset = f'size = [{side}, {side}]\nspace = "continuous"\nrate = {rate}\n'
        Path("flock.toml").write_text(f"{preset}[kinds.boid]\ncount = {count}\n")
        save(100)
        yield folder


def save(mark, extra=""):
    """A version whose `act` needs new machine code. Odd ones are pure red, and even ones green."""
    colour = "#ff0000" if mark % 2 else "#00ff00"
    lines = f"{extra}    me.mark = {mark}\n    me.colour = {colour!r}"
    Path("boid.py").write_text(re.sub(r"    me\.colour = .*", lines, BOID))


def shows(written, mark):
    """Whether the picture has that version's colour, which a crowd's density may dim."""
    for red, green, blue in set(COLOURS.findall(written)):
        own, other = (int(red), int(green)) if mark % 2 else (int(green), int(red))
        if own > 100 and max(other, int(blue)) < own / 4:
            return True
    return False


def save_to_screen(count):
    """The median in ms, and how many ticks were shown while a save was on its way."""
    times, ticks = [], []
    with (
        workspace(count) as folder,
        contextlib.closing(view.Terminal(folder, ["flock.toml", "--silent"])) as terminal,
    ):
        terminal.read(120, until="compiled")
        terminal.read(2)
        for mark in range(101, 122):
            began, written, latest = time.perf_counter(), b"", b""
            save(mark)
            while not shows(latest, mark):
                written += (latest := bytes(terminal.read(0.002)))
                if time.perf_counter() > began + 30:
                    raise TimeoutError(f"version {mark} never reached the screen")
            times.append(time.perf_counter() - began)
            ticks.append(len(set(view.TICK.findall(view.STYLES.sub(b"", written)))) - 1)
            terminal.read(0.5 + mark % 7 * 0.011)  # so as not to fall in step with the ticks
            assert not shows(bytes(terminal.read(0.2)), mark + 1), "the colours are ambiguous"
    return statistics.median(times) * 1000, statistics.median(ticks)


def screen():
    small, _ = save_to_screen(350)
    large, ticks = save_to_screen(100_000)
    return [
        ("ms from a save to the screen, 350 boids", small),
        (f"ms for 100,000 boids, which showed {ticks:g} ticks meanwhile", large),
    ]


def reload(session, mark, extra=""):
    """Save, and wait until the world has taken it."""
    taken = threading.Event()
    session.on_news[:] = [lambda news: news.level == "reload" and taken.set()]
    save(mark, extra)
    if not taken.wait(30):
        raise TimeoutError(f"version {mark} was never taken: {list(session.news)[-3:]}")


def save_to_tick(model, count):
    """The median in ms from a save to the end of the first tick that runs it, compiled."""
    times = []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["SANDBOX_CACHE"] = f"{folder}/.cache"
        world, _ = workloads.MODELS[model](count)
        kind = world.agents()[0].kind
        code = workloads.file_of(kind).read_text()
        file, act = Path(folder, f"{kind}.py"), "def act(me, world):\n"

        def save_marked(mark):
            file.write_text(code.replace(act, f"{act}    me.mark = {mark}\n"))

        save_marked(100)
        world.set_behaviour(kind, file)
        world.step(3)
        world.save("start.npz")
        with Session(Launch("start.npz")) as session:
            session.evaluate("live.rate = 30").result()
            time.sleep(3)
            for mark in range(101, 112):
                began = time.perf_counter()
                save_marked(mark)
                ran = f"assert world.agents()[0].mark == {mark}"
                while session.evaluate(ran).result().error:
                    if time.perf_counter() > began + 60:
                        raise TimeoutError(f"version {mark} of {model} never ran")
                    time.sleep(0.005)
                times.append(time.perf_counter() - began)
                time.sleep(1 + mark % 7 * 0.011)  # the optimised code follows meanwhile
    return statistics.median(times) * 1000


def first_tick(count=2000):
    boids = save_to_tick("boids", count)
    yield f"ms from a save to its first tick, {count:,} boids", boids
    for model in ("axelrod", "qlearn", "neuro", "virus"):
        yield f"times that, for {model}", save_to_tick(model, count) / boids


def memory():
    """Over 1,000 agents, so that every version is compiled. Rewinding has a budget of its own."""
    with workspace(1200), Session(Launch("flock.toml")) as session:
        session.evaluate("world.history_budget = 0").result()
        processes = psutil.Process(session.pid), psutil.Process()
        for number in range(1020):
            if number == 20:  # by now the compiler is warm
                before = sum(each.memory_info().rss for each in processes)
            reload(session, 101 + number)
        grown = sum(each.memory_info().rss for each in processes) - before
    return [("MB more memory after 1,000 reloads", grown / 1e6)]


def beat():
    """A bleep is mixed a fixed delay after its stamp, or when it arrives if that is too late."""
    heard, bleep = [], "    if me.id == 0: me.bleep(440)\n"
    with workspace(350, rate=8), Session(Launch("flock.toml")) as session:
        reload(session, 101, bleep)
        time.sleep(2)
        session.on_bleeps.append(lambda each: heard.append((each.tick, each.due, time.monotonic())))
        for mark in range(102, 122):
            reload(session, mark, bleep)
            time.sleep(0.6 + mark % 7 * 0.017)
    first, origin, _ = heard[0]
    late = [arrived - due for _, due, arrived in heard]
    errors = [
        abs(max(due, arrived - (DELAY - MIXING_AHEAD)) - origin - (tick - first) / 8)
        for tick, due, arrived in heard
    ]
    print(
        f"{len(heard)} beats through 20 reloads arrived a median of "
        f"{statistics.median(late) * 1000:.1f} ms after their stamps, and at most "
        f"{max(late) * 1000:.1f}; the mixer allows {(DELAY - MIXING_AHEAD) * 1000:.0f}"
    )
    return [("ms off the beat in the mixer, at worst", max(errors) * 1000)]


def main():
    os.environ.pop("SANDBOX_RECORD", None)
    parts = {"screen": screen, "first-tick": first_tick, "memory": memory, "beat": beat}
    for part in sys.argv[1:] or parts:
        for name, value in parts[part]():
            print(f"{value:7.2f}  {name}")


if __name__ == "__main__":
    main()
