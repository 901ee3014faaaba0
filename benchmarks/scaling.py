"""How time and memory follow the size and shape of a world. `speed.py` prints these."""

import subprocess
import sys
import time

import numpy as np
import psutil
import workloads
from workloads import measure, world_of

MB = 1e6


def seconds_a_tick(world, ticks=20):
    world.step(3)
    best = np.inf
    for _ in range(3):
        began = time.perf_counter()
        world.step(ticks)
        best = min(best, (time.perf_counter() - began) / ticks)
    return best


def flock(size, spread, **other_kinds):
    """100,000 boids, spread evenly over a square in one corner of the world."""
    kinds = {"boid": {"count": 100_000}, **other_kinds}
    world = world_of(kinds, size=[size, size], space="continuous", threads=1)
    world.agents("boid").pos = world.rng.random((100_000, 2)) * spread
    return world


def scaling():
    for name, ticks in (("boids", 20), ("runaway", 40), ("wolf-sheep", 20)):
        small, large = (measure(name, n, ticks, repeats=2)[0] for n in (100_000, 1_000_000))
        yield (
            f"{name}: cost per agent at a million, over that at 100,000",
            f"{small / large:.2f}×",
        )
    for name in ("runaway", "boids"):
        world, _ = workloads.MODELS[name](100, tier="compiled")
        yield (f"{name}: ticks a second with 100 agents", f"{1 / seconds_a_tick(world, 500):,.0f}")
    usual = seconds_a_tick(flock(2236, 2236), 5)
    for label, world in (
        ("spread over 10¹² cells", flock(10**6, 10**6)),
        ("crowded in one corner of 10¹² cells", flock(10**6, 2236)),
        ("with one agent that looks 1,000 far", flock(2236, 2236, lookout={"count": 1})),
    ):
        yield f"boids {label}, over the usual cost", f"{seconds_a_tick(world, 5) / usual:.2f}×"


def memory():
    def in_a_new_process(name):
        # Through a shell that stays, since a child of this process would inherit its peak.
        command = ["sh", "-c", '"$@" || exit', "sh", sys.executable, __file__, name]
        return subprocess.check_output(command, text=True).strip()

    yield "peak memory of a million boids, without history", in_a_new_process("peak")
    yield "memory of a million links among 100,000 agents", in_a_new_process("links")
    growth = "growth from tick 20,000 to 100,000, with births, deaths and events"
    yield growth, in_a_new_process("growth")


def peak():
    import resource  # not on Windows

    size = workloads.square(1_000_000, 0.02)
    world = world_of({"boid": {"count": 1_000_000}}, size=size, space="continuous")
    world.history_budget = 0
    world.step(40)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def links():
    """What the process grows by, through linking and ticks that follow the links."""
    world = world_of({"host": {"count": 100_000}}, size=[1000, 1000], space="continuous")
    world.history_budget = 0
    world.link_from(workloads.random_pairs(100_000, 100), world.agents())  # to compile it all
    world.step(3)
    pairs = workloads.random_pairs(100_000, 1_000_200)
    before = psutil.Process().memory_info().rss
    world.link_from(pairs, world.agents())
    world.step(10)
    assert len(world.links()) >= 1_000_000
    return psutil.Process().memory_info().rss - before


def growth():
    world = world_of({"mayfly": {"count": 100}}, size=[32, 32], occupancy="multi")
    world.history_budget = 10_000_000
    world.step(20_000)
    before = psutil.Process().memory_info().rss
    world.step(80_000)
    return psutil.Process().memory_info().rss - before


if __name__ == "__main__":
    print(f"{ {'peak': peak, 'links': links, 'growth': growth}[sys.argv[1]]() / MB:.0f} MB")
