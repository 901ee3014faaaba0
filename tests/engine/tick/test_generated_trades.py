"""Generated trading keeps its total, in every tier and through every way of going back."""

import random

import pytest
from engine.tick.generated_trades import behaviour
from making import failure, write

import sandbox


@pytest.mark.parametrize("seed", [3])
def test_amounts_are_kept_alike_in_both_tiers_and_on_two_threads(seed):
    check(seed, False, [("interpreted", 1), ("compiled", 1), ("compiled", 2)])


@pytest.mark.parametrize("seed", range(100, 104))
def test_amounts_are_kept(seed):
    check(seed, False, [("interpreted", 1)])


@pytest.mark.parametrize("seed", range(200, 206))
def test_items_of_containers_are_kept(seed):
    check(seed, True, [("interpreted", 1)])


def check(seed, containers, ways):
    rng = random.Random(seed)
    kinds = ["bug", "moth"][: rng.randint(1, 2)]
    for kind in kinds:
        print(write(kind, behaviour(rng, containers, kinds, mortal=seed % 3 == 0)).read_text())
    runs = [run(opened(seed, containers, kinds, *way), containers, kinds, *way) for way in ways]
    assert all(digests == runs[0] for digests in runs)


def opened(seed, containers, kinds, tier, threads):
    rng = random.Random(seed)
    keys = {"size": [16, 12], "occupancy": "multi", "layers": {"food": {"initial": 2}}}
    keys["kinds"] = {kind: {"count": 30 if containers else 80} for kind in kinds}
    world = sandbox.World(seed=seed, tier=tier, threads=threads, **keys)
    world.vars.bank, world.vars.fund, world.vars.best, world.vars.fuse = 20, 5, 0, 0
    for agent in world.agents():
        agent.gold, agent.ore = rng.randrange(6), rng.randrange(3)
        if containers:
            agent.coins, agent.purse = [1000 + agent.id], {"x": rng.randrange(3), "y": 1}
    if containers:
        world.vars.slots, world.vars.rows = [3] * 9, [[2, 2, 2], [2, 2, 2]]
        world.vars.tally = dict.fromkeys(range(3), 4)
        world.vars.heap, world.vars.pool = [-1, -2, -3], set(range(0, 60, 3))
    return world


def holdings(world, containers):
    """The sum of all amounts, none of which may be negative, and all the tokens."""
    agents, shared, tokens = world.agents(), world.vars, []
    amounts = [*agents.gold, *agents.ore, *world.food.flat, shared.bank, shared.fund]
    if containers:
        amounts += [*shared.slots, *shared.tally.values(), *shared.rows[0], *shared.rows[1]]
        amounts += [n for purse in agents.purse for n in purse.values()]
        tokens = [*shared.heap, *shared.pool, *(n for coins in agents.coins for n in coins)]
    assert min(amounts) >= 0
    return sum(amounts), sorted(tokens)


def run(world, containers, kinds, tier, threads):
    start, digests = holdings(world, containers), []
    for tick in range(4):
        if tick == 1:
            world.add(kinds[0], count=5 if containers else 70)
        if tick == 2:
            world.save("half.npz")
        world.step()
        assert holdings(world, containers) == start
        digests.append(world.digest())
    bids = [event["n"] for event in world.events if event["event"] == "bid"]
    assert world.vars.best == max(bids, default=0) and not world.errors

    world.rewind(1)
    assert world.digest() == digests[2]
    world.step()
    assert world.digest() == digests[3]

    world = sandbox.load("half.npz", tier=tier, threads=threads)
    for fail in (True, False):
        for kind in kinds:
            world.params(kind).FAIL = fail
        if fail:
            assert "AssertionError" in str(failure(world))
    world.step()
    assert world.digest() == digests[2]
    return digests
