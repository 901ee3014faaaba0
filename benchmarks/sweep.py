"""What a sweep gains from a second job, and what it and the command cost beyond their ticks.

    python benchmarks/sweep.py

It times the real command, start-up included, and takes the best of three. It needs two idle cores.
"""

import subprocess
import sys
import time

from sandbox import load
from sandbox.api.world import engine_of

SHORT_TICKS, SHORT_RUNS = 10, 200
CROWD = ["--set", "size=[500,400]", "--set", "kinds.runaway.count=20000"]
LONG_SWEEP = ["sweep", "runaway", *CROWD, "--ticks", 1500, "--seeds", 16]


def seconds(*arguments):
    command = [sys.executable, "-m", "sandbox", *map(str, arguments)]
    times = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - began)
    return min(times)


def seconds_ticking(tier):
    engines = [engine_of(load("runaway", seed, tier=tier, threads=1)) for seed in range(5)]
    for engine in engines:
        for _ in range(SHORT_TICKS):
            engine.step()
    return min(engine.seconds for engine in engines)


def cost_of_a_short_run(tier):
    short = ["sweep", "runaway", "--ticks", SHORT_TICKS, "--jobs", 1, "--tier", tier]
    extra = seconds(*short, "--seeds", SHORT_RUNS + 1) - seconds(*short, "--seeds", 1)
    return extra / SHORT_RUNS - seconds_ticking(tier)


def report(what, figure):
    print(f"{what:42}{figure:>9}", flush=True)


if __name__ == "__main__":
    start = seconds("run", "runaway", "--ticks", 1)
    report("sandbox run runaway --ticks 1", f"{start:.2f} s")
    for tier in ("auto", "interpreted"):
        cost = 1000 * cost_of_a_short_run(tier)
        report(f"a short run beyond its ticks, {tier}", f"{cost:.1f} ms")
    gain = seconds(*LONG_SWEEP, "--jobs", 1) / seconds(*LONG_SWEEP, "--jobs", 2)
    report("two jobs against one", f"{gain:.2f}×")
