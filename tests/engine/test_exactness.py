"""One seed, one run: whatever the tier, the threads, the process or the order of rows."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from compiler.watching import Watch
from making import world_with

import sandbox
from sandbox.api.world import engine_of

BUSY = """
    def setup(world):
        world.vars.total, world.vars.loudest = 0.0, 0
    def init(me, world):
        me.energy, me.mood = me.uniform(1, 9), "calm"
    def sense(me, world):
        me.intend(me.pos + me.random_direction(), me.randint(0, 1))
        me.claim(me.nearest(radius=2))
    def act(me, world):
        if me.granted:
            me.pos = me.intended
        elif me.chance(0.2):
            me.pos += me.random_direction()
        for other in me.within(1.5):
            other.energy += me.energy / 37
        if me.claimed_by:
            me.claimed_by.mood = me.choice(("calm", "cross"))
        world.scent[me.pos] += me.energy / 3
        world.vars.total += me.energy / 7
        world.vars.loudest = me.id
        if me.chance(0.02):
            me.spawn(energy=1.0)
        elif me.chance(0.02):
            me.die()
"""


def busy(count, side, space="grid", **how):
    keys = {"size": [side, side], "space": space, "layers": {"scent": {"diffuse": 0.1}}}
    return world_with(BUSY, count=count, **keys, **how)


def after(world, ticks):
    world.step(ticks)
    return world.digest(), list(world.events)


@pytest.mark.parametrize("space", ["grid", "continuous"])
def test_tiers_and_threads_agree(space, monkeypatch):
    watch = Watch(monkeypatch)
    expected = after(busy(200, 24, space), 12)
    assert after(busy(200, 24, space, tier="compiled", threads=3), 12) == expected
    assert watch.threaded
    assert after(busy(200, 24, space, seed=2), 12)[0] != expected[0]


def is_sorted_by_place(world):
    """Whether agents that are side by side in memory are so in the world. No API shows rows."""
    state = engine_of(world).state
    places = state.roster.pos_array[state.kinds["bug"].rows]
    return np.median(np.abs(np.diff(places, axis=0)).max(axis=1)) < world.size.x / 10


def test_threads_and_the_order_of_rows_do_not_tell_in_a_large_world(monkeypatch):
    """Above 20,000 agents, rows are sorted by place every 32 ticks; a snapshot's are by id."""
    watch = Watch(monkeypatch)
    world = busy(24_000, 260, tier="compiled", threads=1)
    world.step(3)
    world.save("early.npz")
    resumed = sandbox.load("early.npz", tier="compiled", threads=4)
    assert is_sorted_by_place(world) and not is_sorted_by_place(resumed)
    world.step(31)
    assert not watch.take().threaded
    resumed.step(31)
    assert watch.threaded and is_sorted_by_place(resumed)
    assert world.count() > 20_000 and resumed.digest() == world.digest()


JOSTLE = """
    def init(me, world):
        me.went = world.zero
    def sense(me, world):
        far = me.chance(0.1)
        me.intend(me.random_place() if far else me.pos + me.random_direction(), me.randint(0, 1))
    def act(me, world):
        if me.granted:
            me.went, me.pos = me.offset(me.intended), me.intended
"""


@pytest.mark.parametrize("size", [[400, 400], [160_000], [55, 55, 55]], ids=str)
def test_threads_grant_the_places_of_a_crowd_as_one_does(size, monkeypatch):
    watch = Watch(monkeypatch)

    def run(threads):
        kinds = {"rival": {"behaviour": "bug", "count": 21_000}}
        keys = {"size": size, "kinds": kinds, "threads": threads}
        world = world_with(JOSTLE, count=70_000, tier="compiled", **keys)
        world.step(4)
        assert len({*map(tuple, world.agents().pos.tolist())}) == 91_000
        seen = watch.take()  # the moves are made by a kernel
        assert seen.threaded == seen.kernels_threaded == (threads > 1)
        return world.digest()

    assert run(5) == run(1)


RUN = """
import json, sys, sandbox
digests = []
for name, changes in [("runaway", {}), ("life", {"size": [24, 16]}), ("boids", {})]:
    world = sandbox.load(name, seed=5, tier=sys.argv[1], set=changes)
    start = world.digest()
    world.step(12)
    digests.append([start, world.digest()])
print(json.dumps(digests))
"""


def test_the_presets_give_equal_digests_in_both_tiers_in_separate_processes():
    def run(tier, hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        output = subprocess.check_output([sys.executable, "-c", RUN, tier], env=environment)
        return json.loads(output)

    digests = run("interpreted", "1")
    assert run("compiled", "2") == digests and all(start != end for start, end in digests)
