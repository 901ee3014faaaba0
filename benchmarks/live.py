"""Live coding: from a save to the screen, memory over many reloads, and the beat through them.

    python benchmarks/live.py [first-tick] [memory] [beat] [loops] [hold]

With no part named, it runs them all. `speed.py` prints the rows of `against`.
"""

import contextlib
import itertools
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
import waiting
import workloads

from sandbox.formats.workspace import BUNDLED
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.sound.outputs.device import DELAY

BOID = (BUNDLED / "behaviours/boid.py").read_text()
EDITS = ("a parameter", "a number in `act`", "code")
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


def marking(mark):
    """A line that needs new machine code for each `mark`, and not just another number."""
    signs = "".join(f" {'+-'[int(bit)]} 0" for bit in f"{mark:b}")
    return f"    me.mark = {mark}{signs}\n"


def save(mark, extra="", parameter=0, number=0):
    """If the sum of the three is odd the boids are pure red, and if it is even, green."""
    lines = extra + marking(mark)
    lines += f"    me.colour = '#ff0000' if ({mark} + TURN + {number}) % 2 else '#00ff00'"
    text = BOID.replace("\nSIGHT", f"\nTURN = {parameter}\nSIGHT")
    Path("boid.py").write_text(re.sub(r"    me\.colour = .*", lines, text))


def shows(written, mark):
    """Whether the picture has that version's colour, which a crowd's density may dim."""
    for red, green, blue in set(COLOURS.findall(written)):
        own, other = (int(red), int(green)) if mark % 2 else (int(green), int(red))
        if own > 100 and max(other, int(blue)) < own / 4:
            return True
    return False


def save_to_screen(root, count, saves):
    """For each of `EDITS`, the seconds that each save took with the package that is in `root`."""
    times, numbers = [[] for _ in EDITS], [0, 0, 100]
    with (
        workspace(count) as folder,
        contextlib.closing(
            view.Terminal(folder, ["flock.toml", "--silent"], PYTHONPATH=str(root))
        ) as terminal,
    ):
        terminal.read(120, until="compiled")
        terminal.read(1.5)
        for turn in range(saves * len(EDITS)):
            edit = turn % len(EDITS)
            numbers[edit] += 1
            began, mark = time.perf_counter(), sum(numbers)
            save(numbers[2], parameter=numbers[0], number=numbers[1])
            while not shows(bytes(terminal.read(0.001)), mark):
                if time.perf_counter() > began + 30:
                    raise TimeoutError(f"version {mark} never reached the screen")
            times[edit].append(time.perf_counter() - began)
            terminal.read(0.55 + turn % 7 * 0.011)  # so as not to fall in step with the ticks
            assert not shows(bytes(terminal.read(0.1)), mark + 1), "the colours are ambiguous"
    return times


def against(release_root):
    """Rows of a label, the release's median, ours, and the ratio. The two take turns."""
    roots = Path(release_root).absolute(), waiting.ROOT

    def row(label, both):
        theirs, ours = map(statistics.median, both)
        return label, f"{theirs * 1000:.0f} ms", f"{ours * 1000:.0f} ms", f"{ours / theirs:.2f}×"

    for count, saves in ((350, 4), (100_000, 3)):
        rounds = [[save_to_screen(root, count, saves) for root in roots] for _ in range(2)]
        for i, edit in enumerate(EDITS):
            both = [first[i] + second[i] for first, second in zip(*rounds, strict=True)]
            yield row(f"Save to screen, {count:,} boids: {edit} edited", both)
    with tempfile.TemporaryDirectory() as cache:
        _cold, *warm = ([waiting.start(cache, root) for root in roots] for _ in range(10))
        yield row("`sandbox run runaway --ticks 1`, warm caches", zip(*warm, strict=True))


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
            file.write_text(code.replace(act, act + marking(mark)))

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
        session.on_sounds.append(lambda each: heard.append((each.tick, each.due, time.monotonic())))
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


DRUM = """\
from sandbox import one_at_a_time
def init(me, world):
    me.n = 0
def act(me, world):
    me.n += 1
    me.bleep(220)
"""
SPIN = "    while me.n >= 0:\n        me.n = (me.n + 1) % 7\n"
LOOPS = {  # the name that each defines, and the text
    "act": ("act", f"def act(me, world):\n    me.bleep(330)\n{SPIN}"),
    "act, on the bar": (
        "act",
        f"def act(me, world):\n    me.bleep(330)\n    if world.tick % 16:\n        return\n{SPIN}",
    ),
    "act, asleep": (
        "act",
        "def act(me, world):\n    import time\n    while True:\n        time.sleep(1)\n",
    ),
    "sense": ("sense", f"def sense(me, world):\n{SPIN}"),
    "a round": ("turn", f"@one_at_a_time\ndef turn(me, world):\n{SPIN}"),
    "init": ("init", f"def init(me, world):\n    me.n = me.new = 0\n{SPIN}"),
    "update": ("update", "def update(world):\n    while True:\n        pass\n"),
    "the top": (None, "import itertools\nLONG = sum(0 for _ in itertools.count())\n"),
}


@contextlib.contextmanager
def drumming(tier="auto"):
    """At 120 beats a minute. With the session comes each sounding tick's time, due and actual."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["SANDBOX_CACHE"] = f"{folder}/.cache"
        Path("drum.py").write_text(DRUM)
        preset = "size = [9, 9]\nrate = 8\ntimeout = 2\n[kinds.drum]\ncount = 8\n"
        Path("drums.toml").write_text(preset)
        with Session(Launch("drums.toml", tier=tier)) as session:
            heard = []
            session.on_sounds.append(
                lambda each: each.timed and heard.append((each.due, time.monotonic()))
            )
            time.sleep(3)
            yield session, heard


def bring(session, way, name, text):
    if way == "saved":
        Path("drum.py").write_text(DRUM + text)
    elif way == "typed":
        session.evaluate(f"{text}world.behaviour('drum').{name} = {name}")
    else:
        session.do("evaluate_for", "drum", text)


def loops():
    """The longest wait from one sounding tick to the next, of which the tempo takes 125 ms."""
    failed, loaded = threading.Event(), threading.Event()
    for tier, way in itertools.product(("auto", "interpreted"), ("saved", "typed", "sent")):
        with drumming(tier) as (session, heard):
            session.on_news.append(lambda news: "timeout" in news.text and failed.set())
            session.on_news.append(lambda news: news.level == "reload" and loaded.set())
            for number, (place, (name, text)) in enumerate(LOOPS.items()):
                if way == "typed" and name is None:  # only functions can be assigned
                    continue
                failed.clear()
                del heard[:-1]
                bring(session, way, name, text)
                if not failed.wait(30):
                    raise TimeoutError(f"a loop in {place} was never reported: {session.news}")
                loaded.clear()
                Path("drum.py").write_text(f"{DRUM}# mended {number}\n")
                loaded.wait(30)
                time.sleep(0.5 + number * 0.017)
                gap = max(after - before for (_, before), (_, after) in itertools.pairwise(heard))
                yield f"ms between sounds, {tier}: a loop in {place}, {way}", gap * 1000


def hold():
    """How late a tick was at worst, while new code waited for each of six bars."""
    for way in ("saved", "typed", "sent"):
        with drumming() as (session, heard):
            session.do("hold")
            heard.clear()
            for mark in range(101, 107):
                text = f"def act(me, world):\n    me.bleep(330)\n{marking(mark)}"
                bring(session, way, "act", text)
                time.sleep(2.03)
            yield f"ms late with hold on, {way}", max(came - due for due, came in heard) * 1000


def main():
    os.environ.pop("SANDBOX_RECORD", None)
    parts = {"first-tick": first_tick, "memory": memory, "beat": beat, "loops": loops, "hold": hold}
    for part in sys.argv[1:] or parts:
        for name, value in parts[part]():
            print(f"{value:7.2f}  {name}", flush=True)


if __name__ == "__main__":
    main()
