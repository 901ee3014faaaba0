"""What ordinary code costs at ten times the size. Linear is 10×; over 15× is marked.

python benchmarks/growth.py [WORD ...]      only the cases whose names have one of these words
"""

import contextlib
import math
import subprocess
import sys
import tempfile
import textwrap
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import sandbox

NEAR_LINEAR = 15
IN_TURN = "from sandbox import one_at_a_time\n@one_at_a_time\n"
TIERS = {"compiled": "auto", "interpreted": "interpreted"}


def world_with(code, tier="auto", in_turn=False, **keys):
    Path("behaviours").mkdir(exist_ok=True)
    Path("behaviours/bug.py").write_text(IN_TURN * in_turn + textwrap.dedent(code).lstrip())
    kinds = {"bug": {}, "rock": {"behaviour": ""}}
    world = sandbox.World(seed=1, tier=tier, threads=1, timeout=1e6, kinds=kinds, **keys)
    world.history_budget = 0
    return world


def ticks(world, count=1):
    """Compiling is left out."""
    world.step(2)
    return partial(world.step, count)


# Each case takes a size, and returns what to time. The size is that of all the work, so it counts
# ticks where each tick adds to something, and agents where each agent reads something.


def trail(n, tier):
    code = """
        def init(me, world):
            me.trail = []
        def act(me, world):
            me.trail.append(me.pos)
    """
    world = world_with(code, tier, size=[20, 20])
    world.add("bug", 20)
    return ticks(world, n)


def table(n, tier):
    world = world_with("def act(me, world):\n    me.x = world.vars.table[me.id]", tier, size=[n])
    world.add("bug", n)
    world.vars.table = {id_: id_ / 2 for id_ in range(n)}
    return ticks(world)


def log_from_act(n, tier):
    world = world_with("def act(me, world):\n    world.vars.log += [me.id]", tier, size=[20, 20])
    world.add("bug", 20)
    world.vars.log = [0]
    return ticks(world, n)


def log_from_update(n):
    world = world_with("def update(world):\n    world.vars.log += [world.tick]", size=[20, 20])
    world.vars.log = [0]
    return ticks(world, n)


def last_event(n):
    code = """
        def act(me, world):
            me.log("here", x=me.pos.x)
        def update(world):
            world.vars.last = world.events[-1]["id"] + len(world.events[-3:])
    """
    world = world_with(code, size=[20, 20])
    world.add("bug", 20)
    return ticks(world, n)


def nearest(n, layout, in_turn):
    code = """
        def act(me, world):
            me.gap = me.distance(me.nearest({}))
            me.pos += me.random_direction() * 1e-6
    """
    side, far = 1 if layout == "in a world of 1×1" else 1000, layout == "towards a far cluster"
    code = code.format("'rock'" if far else "")
    world = world_with(code, in_turn=in_turn, size=[side, side], space="continuous")
    normal = partial(np.random.default_rng(1).normal, size=(n // (1 + far), 2))
    if side == 1:
        world.add("bug", n)
    else:
        world.add("bug", at=normal(300, 0 if layout == "on one spot" else 1))
    if far:
        world.add("rock", at=normal(600, 1))
    return ticks(world)


def killing_the_nearest(n, in_turn):
    """All at once they choose the same few, clash, and run again."""
    code = """
        def act(me, world):
            if prey := me.nearest("rock"):
                prey.die()
    """
    world = world_with(code, in_turn=in_turn, size=[1000, 1000], space="continuous")
    normal = partial(np.random.default_rng(1).normal, size=(n // 2, 2))
    world.add("bug", at=normal(300, 1))

    def hunt():
        world.add("rock", at=normal(600, 1))
        world.step()

    for _ in range(3):
        hunt()
    return hunt


def nearly_full(n, free, code, **keys):
    side = math.isqrt(n)
    world = world_with(code, size=[side, side], **keys)
    world.add("bug", side * side - free)
    return world


def random_place(n, in_turn):
    code = "def act(me, world):\n    me.pos = me.random_place()"
    return ticks(nearly_full(n, 5, code, in_turn=in_turn))


def random_place_among_walls(n):
    side = math.isqrt(n)
    world = world_with("def act(me, world):\n    me.stuck = not me.random_place()", size=[side] * 2)
    world.wall[0, :] = True
    world.add("bug", side * side - side)
    return ticks(world)


def add_at_random(n):
    world = nearly_full(n, 5, "")
    return lambda: [world.remove(world.add("bug")) for _ in range(n // 100)]


def choice(n):
    world = nearly_full(n, 0, "")
    return lambda: [world.rng.choice(world.agents()) for _ in range(n)]


def kinds(n):
    code = "def init(me, world):\n    me.energy = 1\ndef act(me, world):\n    me.energy += 1"
    world_with(code, size=[100, 100])
    each = {f"kind{i}": {"behaviour": "bug", "count": 2} for i in range(n)}
    return partial(sandbox.World, size=[100, 100], seed=1, kinds=each)


def cases():
    for name, tier in TIERS.items():
        yield f"me.trail.append(me.pos), {name}", partial(trail, tier=tier), 50, "ticks"
        yield f"world.vars.table[me.id], {name}", partial(table, tier=tier), 200, "agents"
        yield f"world.vars.log += [x] in act, {name}", partial(log_from_act, tier=tier), 50, "ticks"
    yield "world.vars.log += [x] in update", log_from_update, 200, "ticks"
    yield "world.events[-1] in update", last_event, 100, "ticks"
    layouts = "in a world of 1×1", "in one dense cluster", "on one spot", "towards a far cluster"
    for how, in_turn in (("", False), (", in a round", True)):
        for layout in layouts:
            case = partial(nearest, layout=layout, in_turn=in_turn)
            yield f"nearest() {layout}{how}", case, 2000, "agents"
        case = partial(killing_the_nearest, in_turn=in_turn)
        yield f"killing the nearest() of a far cluster{how}", case, 2000, "agents"
        case = partial(random_place, in_turn=in_turn)
        yield f"random_place() with 5 cells free{how}", case, 4000, "cells"
    yield "random_place() with all but walls taken", random_place_among_walls, 4000, "cells"
    yield "world.add at random with 5 cells free", add_at_random, 4000, "cells"
    yield "world.rng.choice(world.agents())", choice, 400, "agents"
    yield "opening a world of many kinds", kinds, 40, "kinds"


def seconds(run):
    began = time.process_time()
    run()
    return time.process_time() - began


def small_and_large(case, n):
    """Medians of three to seven runs. They go in turn, so that both meet the same load."""
    times = []
    while len(times) < 3 or (len(times) < 7 and np.sum(times) < 3):
        times.append([seconds(case(n)), seconds(case(10 * n))])
    return np.median(times, axis=0).tolist()


def route():
    code = """
        def init(me, world):
            me.route = ""
        def act(me, world):
            me.route += me.choice("NESW")
    """
    world = world_with(code, size=[20, 20])
    world.add("bug", 50)
    world.step(100)
    before = psutil.Process().memory_info().rss
    world.step(4900)
    grown = psutil.Process().memory_info().rss - before
    print(f"{grown / 1e6:.0f} MB, for {sum(map(len, world.agents().route)) / 1e6} MB of live text")


def main(words):
    def wanted(name):
        return not words or any(word in name for word in words)

    for name, case, n, unit in cases():
        if wanted(name):
            small, large = small_and_large(case, n)
            times = f"{small * 1e3:9.2f} ms for {n:>5,} {unit:<6}{large * 1e3:10.2f} ms"
            verdict = "  more than linear" * (large > NEAR_LINEAR * small)
            print(f"{name:<52}{times}{large / small:7.1f}×{verdict}", flush=True)
    if wanted(name := 'me.route += "N" grows memory by'):
        print(
            name, subprocess.check_output([sys.executable, __file__, "--route"], text=True), end=""
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        route() if sys.argv[1:] == ["--route"] else main(sys.argv[1:])
