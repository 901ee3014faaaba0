"""Captures share their copies of whatever has not changed, so every edit must be noticed."""

import gc
import random
import weakref
from contextlib import suppress

import pytest
from making import save, world_with

import sandbox
from sandbox.api.world import engine_of
from sandbox.engine import PendingCapture

CODE = """
    def init(me, world):
        me.n, me.name, me.past, me.friend = 0, "a", [], None
    def act(me, world):
        me.n += 1
        world.food[me.pos] += 1
"""


def bugs():
    return world_with(CODE, count=12, occupancy="multi", layers={"food": {"initial": 0.0}})


def edits(world, rng):
    kept = world.food

    def one():
        return rng.choice(list(world.agents()))

    def place():
        return rng.randrange(10), rng.randrange(10)

    def refused():
        world.add("bug", count=2, n=object())

    return [
        lambda: setattr(one(), "n", rng.randrange(99)),
        lambda: setattr(one(), "n", rng.random()),
        lambda: setattr(one(), "name", rng.choice("bcdefg")),
        lambda: setattr(one(), "pos", place()),
        lambda: setattr(one(), "friend", one()),
        lambda: setattr(world.agents("bug"), "n", rng.randrange(99)),
        lambda: setattr(world.vars, "total", rng.randrange(99)),
        lambda: one().past.append(rng.randrange(99)),
        lambda: len(world.agents()) > 3 and one().die(),
        lambda: world.add("bug", count=2),
        lambda: world.food.__setitem__(place(), rng.random()),
        lambda: kept.__setitem__(place(), rng.random()),
        lambda: save(world, CODE.replace("[], None", f"[], None; me.new{rng.randrange(3)} = 1")),
        lambda: world.tick and world.rewind(1),
        refused,
        world.step,
    ]


@pytest.mark.parametrize("seed", range(4))
def test_shared_copies_give_what_fresh_ones_do(seed):
    world, rng = bugs(), random.Random(seed)
    choices = edits(world, rng)
    for turn in range(150):
        with suppress(sandbox.InputError):
            rng.choice(choices)()
        shared = world.digest()
        engine_of(world).state.undo_log.copies.clear()
        assert world.digest() == shared, turn


@pytest.mark.parametrize("keep_the_array", [True, False])
def test_a_write_into_a_layer_outlasts_a_rewind_to_its_tick(keep_the_array):
    world = bugs()
    world.step(2)
    food = world.food
    food[3, 4] = 50.0
    if not keep_the_array:
        del food
    edited = world.digest()
    world.step(3)
    world.rewind(3)
    assert world.food[3, 4] == 50.0
    assert world.digest() == edited


def test_reading_fields_is_no_edit():
    world = bugs()
    world.step()
    before = engine_of(world).revision
    world.agents("bug").n.sum(), len(world.agent(1).past)
    world.digest()
    assert engine_of(world).revision == before


def test_a_tick_may_begin_while_a_pending_capture_is_being_collected():
    """As it may when another thread collects: references are cleared, then callbacks are called."""
    world = world_with("def act(me, world): pass", count=1)

    def cycle():
        pass

    cycle.holds = cycle, PendingCapture(engine_of(world))
    watcher = weakref.ref(cycle, lambda _: world.step())
    del cycle
    gc.collect()
    assert (watcher(), world.tick) == (None, 1)
