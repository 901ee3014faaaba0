"""`world.path` on the yardsticks' A* problems, against C. `speed.py` prints this."""

import json
import subprocess
import time

import numpy as np
from workloads import world_of
from yardsticks import astar_plain

PLANS = 2000


def paths(baseline):
    passable, pairs = astar_plain.problems(PLANS)
    side, bordered = astar_plain.SIDE, astar_plain.W
    starts, goals = (
        np.column_stack(np.divmod(ends, bordered)[::-1]) - 1 for ends in np.array(pairs).T
    )
    world = world_of(
        {"planner": {}}, size=[side, side], edges="closed", occupancy="multi", threads=1
    )
    world.wall = ~np.reshape(passable, (bordered, bordered)).T[1:-1, 1:-1]
    planners = world.add("planner", at=starts, goal=goals, length=0.0)
    world.step()

    def best(work):
        times = []
        for _ in range(3):
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
        return min(times) / PLANS * 1e6

    ends = list(zip(map(tuple, starts.tolist()), map(tuple, goals.tolist()), strict=True))
    runs = [json.loads(subprocess.check_output([baseline, "astar", str(PLANS)])) for _ in range(3)]
    c = min(run["microseconds_per_plan"] for run in runs)
    checks = f"checks {planners.length.sum():.3f}, {runs[0]['check']:.3f}"
    yield f"A* from compiled agents, over C's time ({checks})", f"{best(world.step) / c:.2f}×"
    from_python = best(lambda: [world.path(a, b, diagonal=True) for a, b in ends])
    yield "A* from Python, over C's time", f"{from_python / c:.2f}×"
