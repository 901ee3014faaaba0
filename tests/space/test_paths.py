"""`world.path`, against Dijkstra's algorithm written from the definition."""

import heapq
import itertools
import math

import numpy as np
import pytest
from making import both_tiers, with_every_edges, world_with, wrapping

import sandbox


def moves(cell, wall, wraps, diagonal):
    """Each cell one step away, and the length of the step."""

    def after(step):
        there = tuple(x + d for x, d in zip(cell, step, strict=True))
        folded = tuple(x % n for x, n in zip(there, wall.shape, strict=True))
        inside = all(w or a == b for w, a, b in zip(wraps, there, folded, strict=True))
        return folded if inside and not wall[folded] else None

    for step in itertools.product((-1, 0, 1), repeat=wall.ndim):
        axes = sum(map(abs, step))
        swept = itertools.product(*({0, d} for d in step))
        if (axes == 1 or (axes and diagonal)) and all(after(part) for part in swept):
            yield after(step), math.sqrt(axes)


def cheapest(start, wall, cost, wraps, diagonal):
    best, heap = {}, [] if wall[start] else [(0.0, start)]
    while heap:
        spent, cell = heapq.heappop(heap)
        if cell not in best:
            best[cell] = spent
            for there, length in moves(cell, wall, wraps, diagonal):
                heapq.heappush(heap, (spent + length + cost[there], there))
    return best


@pytest.mark.parametrize("diagonal", [False, True])
@with_every_edges([1], [14], [2, 2], [1, 6], [11, 8], [4, 5, 3])
def test_a_path_is_walkable_and_as_cheap_as_any(size, edges, diagonal):
    rng, wraps = np.random.default_rng(size), wrapping(edges, len(size))
    for how in ("no cost", "array", "layer"):
        world = sandbox.World(size=size, edges=edges, seed=1, layers={"mud": {}})
        world.add("rock")  # agents are no obstacle
        world.wall = wall = rng.random(size) < 0.2
        world.mud = mud = rng.choice([0, 0, 0.5, 4, math.inf], size) * 1.0
        cost = {"no cost": None, "array": mud, "layer": world.mud}[how]
        mud = np.zeros(size) if cost is None else mud
        start = tuple(rng.integers(size).tolist())
        mud[start] = world.mud[start] = 0
        blocked = wall | np.isinf(mud)
        best = cheapest(start, blocked, mud, wraps, diagonal)
        for goal in np.ndindex(*size):
            path = world.path(start, goal, diagonal=diagonal, cost=cost)
            assert (path is not None) == (goal in best)
            if path:
                assert (path[0], path[-1]) == (start, goal)
                spent = sum(
                    min(n for there, n in moves(a, blocked, wraps, diagonal) if there == b) + mud[b]
                    for a, b in itertools.pairwise(map(tuple, path))
                )
                assert spent == pytest.approx(best[goal])


@both_tiers
def test_an_agent_follows_a_path_round_walls_and_mud(tier):
    code = """
        def act(me, world):
            path = world.path(me.pos, (4, 0), cost=world.mud)
            if path is None:
                world.stop("no way")
            elif len(path) > 1:
                me.pos = path[1]
            else:
                world.stop("there")
    """
    world = world_with(code, [[0, 0]], tier=tier, size=[5, 5], edges="closed", layers={"mud": {}})
    world.wall[2, :3] = True
    world.mud[2, 3] = 10
    world.step(50)
    assert (world.stopped, world.tick) == ("there", 13)
    world.agent(0).pos, world.wall[2, :] = (0, 0), True
    world.resume()
    world.step(50)
    assert world.stopped == "no way"


@pytest.mark.parametrize("cost", [-np.ones((3, 3)), np.full((3, 3), np.nan), np.ones(4), "mud"])
def test_costs_that_mean_nothing_are_refused(cost):
    with pytest.raises(sandbox.SandboxError, match="cost"):
        sandbox.World(size=[3, 3]).path((0, 0), (1, 1), cost=cost)
