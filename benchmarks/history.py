"""What rewinding takes, and what history and recording cost a running world.

    python benchmarks/history.py

Costs are the time spent in history and the recorder, against the time of the ticks in the same
run.
"""

import contextlib
import statistics
import tempfile
import time
from pathlib import Path

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.world import engine_of, history_of

BOIDS = {"kinds.boid.count": 10_000, "size": [850, 590]}
SECONDS = 4

WORLDS = [
    ("10,000 boids, 30 ticks a second", "boids", BOIDS, 30),
    ("10,000 boids, flat out", "boids", BOIDS, None),
    ("runaway, 30 ticks a second", "runaway", {}, 30),
    ("runaway, flat out", "runaway", {}, None),
    ("ants, flat out", "ants", {}, None),
    ("Life on a million cells, flat out", "life", {"size": [1000, 1000], "timeout": 60}, None),
]


def warmed(name, settings):
    world = sandbox.load(name, seed=1, set=settings)
    world.step(3)
    return world


def cost(name, settings, rate):
    """The share added to each tick, which at a set rate is a share of the tick's period."""
    world, spent = warmed(name, settings), [0.0]
    engine, history = engine_of(world), history_of(world)

    def timed(function):
        def call(*arguments):
            began = time.perf_counter()
            function(*arguments)
            spent[0] += time.perf_counter() - began

        return call

    with Recorder(world) as recorder:
        history.before_tick = timed(history.before_tick)
        engine.listeners[:] = map(timed, engine.listeners)
        began, first = time.perf_counter(), world.tick
        while (elapsed := time.perf_counter() - began) < SECONDS:
            world.step()
            if rate:
                time.sleep(max(0, began + (world.tick - first) / rate - time.perf_counter()))
    written = sum(reel.stat().st_size for reel in recorder.path.iterdir())
    return spent[0] / (elapsed - spent[0]), (world.tick - first) / elapsed, history.used, written


def rewinds():
    world, times = warmed("boids", BOIDS), []
    for extra in range(15):
        world.step(101 + extra)
        began = time.perf_counter()
        world.rewind(100)
        times.append(time.perf_counter() - began)
    return statistics.median(times), max(times)


def main():
    print(f"{'':36}{'cost':>6}{'ticks/s':>10}{'history':>11}{'on disk':>11}")
    for title, *world in WORLDS:
        share, rate, held, written = cost(*world)
        print(f"{title:36}{share:6.1%}{rate:10,.0f}{held / 1e6:8.1f} MB{written / 1e3:8,.0f} kB")
    median, longest = rewinds()
    print(f"\nRewinding 100 ticks of 10,000 boids: median {median * 1e3:.0f} ms, ", end="")
    print(f"longest of 15 {longest * 1e3:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(Path(folder)):
        main()
