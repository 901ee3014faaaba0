"""The six set-ups of JuliaDynamics/ABMFrameworksComparison, timed as it times them."""

import json
import shlex
import statistics
import subprocess
import time

import numpy as np
from workloads import file_of

import sandbox

RUNS, ROUNDS = 15, 3


def world_of(seed, side, kinds, **keys):
    kinds = {
        name: {"behaviour": str(file_of(name)), "count": count, "params": params}
        for name, (count, params) in kinds.items()
    }
    return lambda: sandbox.World(seed=seed, size=[side, side], threads=1, kinds=kinds, **keys)


def wolf_sheep(seed, side, sheep, wolves, fallow, fertility):
    kinds = {
        "grazer": (sheep, {"FERTILITY": fertility, "FALLOW": fallow}),
        "hunter": (wolves, {"FERTILITY": fertility / 2}),
    }
    layers = {"ripe": {"initial": 0}}
    bare = world_of(seed, side, kinds, edges="closed", occupancy="multi", layers=layers)

    def with_grass():
        world, rng = bare(), np.random.default_rng(seed)
        waits = rng.integers(1, fallow + 1, (side, side))
        world.ripe[:] = np.where(rng.random((side, side)) < 0.5, waits, 0)
        return world

    return with_grass


def flocking(seed, side, birds, reach):
    return world_of(seed, side, {"bird": (birds, {"RANGE": reach})}, space="continuous")


def schelling(seed, side, households, reach, enough):
    kinds = {"household": (households, {"REACH": reach, "ENOUGH": enough})}
    return world_of(seed, side, kinds, edges="closed")


# The ticks, the model, and its arguments.
SET_UPS = {
    "WolfSheep-small": (100, wolf_sheep, 25, 60, 40, 20, 0.2),
    "WolfSheep-large": (100, wolf_sheep, 100, 1000, 500, 10, 0.4),
    "Flocking-small": (100, flocking, 100, 200, 5.0),
    "Flocking-large": (100, flocking, 150, 400, 15.0),
    "Schelling-small": (20, schelling, 40, 1000, 1, 3),
    "Schelling-large": (20, schelling, 100, 8000, 2, 8),
}


def ours(ticks, model, *arguments):
    """The median milliseconds for it all, and for the ticks alone."""
    times = []
    for seed in range(RUNS):
        build = model(seed, *arguments)
        began = time.perf_counter()
        world = build()
        built = time.perf_counter()
        world.step(ticks)
        ended = time.perf_counter()
        times.append((ended - began, ended - built))
    return tuple(1000 * statistics.median(each) for each in zip(*times, strict=True))


def theirs(command):
    lines = subprocess.check_output(shlex.split(command), text=True).splitlines()
    return {run["name"]: run["ms"] for run in map(json.loads, lines)}


def table(peer):
    """`peer` is a command that prints {"name": …, "ms": …} on a line for each set-up; or None."""
    rounds = [
        (theirs(peer) if peer else {}, {name: ours(*how) for name, how in SET_UPS.items()})
        for _ in range(ROUNDS)
    ]
    print("| Set-up | Ours, ms | Its ticks | Peer, ms | Ours over it | Our ticks over it |")
    print("|---|---|---|---|---|---|")
    for name in SET_UPS:
        whole, ticks = min(each[name] for _, each in rounds)
        cells = [name, f"{whole:.1f}", f"{ticks:.1f}", "", "", ""]
        if peer:
            best = min(each[name] for each, _ in rounds)
            cells[3:] = f"{best:.2f}", f"{whole / best:.2f}×", f"{ticks / best:.2f}×"
        print(f"| {' | '.join(cells)} |", flush=True)
