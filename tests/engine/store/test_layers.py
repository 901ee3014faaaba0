"""Layers, walls, diffusion and decay."""

import itertools

import numpy as np
import pytest
from making import both_tiers, places, with_every_edges, world_with, wrapping

import sandbox
from sandbox import Vec


def diffused(values, wall, wraps, rate):
    """Each cell offers an equal share to each cell around it, and keeps what is refused."""
    result, steps = values.copy(), list(itertools.product((-1, 0, 1), repeat=values.ndim))
    for cell, step in itertools.product(np.ndindex(*values.shape), filter(any, steps)):
        there = np.add(cell, step)
        folded = tuple(there % values.shape)
        if (wraps | (there == folded)).all() and not wall[cell] and not wall[folded]:
            share = values[cell] * rate / (len(steps) - 1)
            result[cell] -= share
            result[folded] += share
    return result


@pytest.mark.parametrize("walls", [0, 0.3])
@with_every_edges([1], [6], [2, 5], [4, 3], [3, 2, 4])
def test_diffusion_then_decay(size, edges, walls):
    rng = np.random.default_rng(size)
    world = sandbox.World(size=size, edges=edges, layers={"scent": {"diffuse": 0.4, "decay": 0.1}})
    world.scent = start = rng.random(size)
    world.wall = wall = rng.random(size) < walls
    world.step()
    assert world.scent == pytest.approx(
        diffused(start, wall, wrapping(edges, len(size)), 0.4) * 0.9
    )


@pytest.mark.filterwarnings("error")
def test_an_infinity_spreads_without_a_warning_from_numpy():
    world = sandbox.World(size=[9], edges="closed", layers={"scent": {"diffuse": 0.5}})
    world.scent[0] = float("inf")
    world.step()
    assert np.isfinite(world.scent).tolist() == [False] * 2 + [True] * 7


def test_a_layer_is_an_array_indexed_by_axes_or_by_a_place():
    world = sandbox.World(size=[4, 3, 2], space="continuous")
    world.add_layer("heat", initial=1.0)
    world.heat[3, 1, 0] = 5
    world.heat[Vec(-0.2, 0.6, 1.0)] += 2
    world.heat[:, 2] *= 0
    assert world.heat.shape == (4, 3, 2) and np.sum(world.heat) == 22
    assert world.heat[world.location(7, 1, 0)] == 5 and world.heat[0][1][1] == 3
    assert np.argwhere(world.heat > 1).tolist() == [[0, 1, 1], [3, 1, 0]]
    world.heat = np.minimum(world.heat, 2)
    np.multiply(world.heat, 2, out=world.heat)
    assert world.heat.max() == 4


@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_a_layer_is_indexed_by_agents_places(space):
    world = sandbox.World(size=[4, 3], space=space, edges="closed", layers={"heat": {}})
    rocks = world.add("rock", at=[(1, 2), (3.4, 0), (0, 1.4)])
    world.heat[rocks.pos] = [1, 2, 3]
    assert [world.heat[cell] for cell in [(1, 2), (3, 0), (0, 1)]] == [1, 2, 3]
    assert world.heat[rocks.pos].tolist() == [world.heat[place] for place in rocks.pos] == [1, 2, 3]


def test_a_layer_of_ints_widens_rather_than_lose_a_fraction():
    world = sandbox.World(size=[3], layers={name: {"initial": 1} for name in "abcd"})
    world.a[0] = 0.5
    world.b *= 0.5
    world.c = world.c / 4
    world.d += 1
    assert [list(layer) for layer in (world.a, world.b, world.c)] == [
        [0.5, 1, 1],
        [0.5] * 3,
        [0.25] * 3,
    ]
    assert world.d.dtype.kind == "i" and list(world.d) == [2, 2, 2]


@both_tiers
def test_agents_build_walls_and_widen_layers_at_update(tier):
    code = """
        def act(me, world):
            world.wall[3, 0] = True
            world.marks[me.pos] += 0.5
            me.pos += (1, 0)
    """
    world = world_with(code, [[0, 0]], tier=tier, layers={"marks": {"initial": 0}})
    world.step(5)
    assert places(world) == {0: (2, 0)} and world.marks[:4, 0].tolist() == [0.5, 0.5, 1.5, 0]


def test_life_on_a_layer_carries_a_glider_along_the_diagonal():
    code = """
        import numpy as np
        def setup(world):
            world.add_layer("alive", False)
            for cell in [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)]:
                world.alive[cell] = True
        def update(world):
            shifts = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
            n = sum(np.roll(world.alive, shift, (0, 1)).astype(int) for shift in shifts)
            world.alive = (n == 3) | (world.alive & (n == 2))
    """
    world = world_with(code)
    start = world.alive.copy()
    world.step(4)
    assert start.sum() == 5 and (world.alive == np.roll(start, (1, 1), (0, 1))).all()


def test_limits_on_size_are_quick_refusals():
    with pytest.raises(sandbox.InputError, match="cells"):
        sandbox.World(size=[2**20, 2**20 + 1])
    with pytest.raises(sandbox.InputError, match="smaller world"):
        sandbox.World(size=[2**20, 2**20]).add_layer("heat")
    with pytest.raises(sandbox.InputError, match="max_agents"):
        sandbox.World(size=[2**20, 2**20], kinds={"rock": {"behaviour": "", "fill": True}})


def test_a_thousand_layers_and_no_more():
    world = sandbox.World(size=[2], layers={f"scent{number}": {} for number in range(1000)})
    assert not world.wall.any()
    with pytest.raises(sandbox.InputError, match="1000 layers"):
        world.add_layer("another")
