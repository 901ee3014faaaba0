"""Plain heapq A* on the same problems as baseline.c. docs/speed.md defines the workload."""

import argparse
import json
import time
from heapq import heappop, heappush
from math import hypot, inf, sqrt

SIDE = 64
W = SIDE + 2  # the grid has a blocked border
HEADINGS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
MOVES = [(dx, dy * W, sqrt(dx * dx + dy * dy)) for dx, dy in HEADINGS]


class Rng:
    """A 64-bit linear congruential generator, the same as in baseline.c."""

    state = 1

    def uniform(self) -> float:
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**64
        return (self.state >> 11) / 2**53

    def below(self, n: int) -> int:
        return int(self.uniform() * n)


def plan(passable: list[bool], start: int, goal: int) -> tuple[float, list[int]]:
    """Return the length of a shortest path and the cells along it."""
    goal_y, goal_x = divmod(goal, W)
    cost = [inf] * len(passable)
    cost[start] = 0.0
    parent: dict[int, int] = {}
    closed: set[int] = set()
    heap = [(0.0, start)]
    while (cell := heappop(heap)[1]) != goal:
        if cell in closed:
            continue
        closed.add(cell)
        here = cost[cell]
        for across, down, length in MOVES:
            to, g = cell + across + down, here + length
            if g < cost[to] and passable[to] and passable[cell + across] and passable[cell + down]:
                cost[to], parent[to] = g, cell
                heappush(heap, (g + hypot(to % W - goal_x, to // W - goal_y), to))
    path = [goal]
    while path[-1] != start:
        path.append(parent[path[-1]])
    return cost[goal], path[::-1]


def problems(plans: int) -> tuple[list[bool], list[tuple[int, int]]]:
    """Return the grid and that many reachable (start, goal) pairs."""
    rng = Rng()
    passable = [
        0 < x <= SIDE and 0 < y <= SIDE and rng.uniform() >= 0.2 for y in range(W) for x in range(W)
    ]
    region = [0] * len(passable)
    for label in range(len(passable)):
        stack = [label]
        while stack:
            if passable[cell := stack.pop()] and not region[cell]:
                region[cell] = label
                stack += cell - 1, cell + 1, cell - W, cell + W
    pairs: list[tuple[int, int]] = []
    while len(pairs) < plans:
        a, b = (rng.below(SIDE) + 1 + (rng.below(SIDE) + 1) * W for _ in range(2))
        if a != b and region[a] == region[b] != 0:
            pairs.append((a, b))
    return passable, pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=["astar"])
    parser.add_argument("plans", type=int)
    plans = parser.parse_args().plans
    if plans < 1:
        parser.error("plans must be at least 1")
    passable, pairs = problems(plans)
    start = time.process_time()
    total = sum(plan(passable, a, b)[0] for a, b in pairs)
    seconds = time.process_time() - start
    result = {
        "model": "astar",
        "plans": plans,
        "cpu_seconds": round(seconds, 6),
        "microseconds_per_plan": round(1e6 * seconds / plans, 2),
        "check": round(total, 3),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
