"""A model that reads its own events or past measures has them as state."""

import numpy as np
import pytest
from making import world_with

import sandbox
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.api.world import history_of

BUG = """
def act(me, world):
    if me.chance(0.1):
        me.die()
    if me.chance(0.1):
        me.spawn()
        me.log("song", at=me.pos, notes=(1, {"a": 2.5}))

def update(world):
    world.measure("mean x", world.agents("bug").pos[:, 0].mean())
    if world.tick > 11:
        world.vars.seen = str(%s)
"""
READS = ["list(world.events)", "world.table('events')", 'world.table("measures")']


@pytest.fixture(params=READS)
def world(request):
    world = world_with(BUG % request.param, count=30)
    world.step(10)
    return world


def test_a_snapshot_goes_on_alike(world):
    world.log("by hand", depth=3)
    world.save("kept.npz")
    back = sandbox.load("kept.npz")
    world.step(5), back.step(5)
    assert back.vars.seen == world.vars.seen and len(world.vars.seen) > 200


def test_a_replay_has_what_was_added_and_logged_by_hand(world):
    with Recorder(world) as recorder:
        for edit in (lambda: world.add("bug", count=2), lambda: world.log("drought")):
            with recorder.edit("repl"):
                edit()
            world.step(3)
    replay = Replay(recorder.path, "interpreted")
    replay.seek(16)
    assert replay.world.vars.seen == world.vars.seen


def test_going_back_and_forth_or_resetting_gives_the_same_run(world):
    seen = {}
    while world.tick < 20:
        world.step()
        seen[world.tick] = world.digest()
    for tick in (11, 17, 13):
        history_of(world).seek(tick)
        assert world.digest() == seen[tick]
    history_of(world).seek(17)
    world.step()
    assert world.digest() == seen[18]
    world.reset()
    world.step(20)
    assert world.digest() == seen[20]


def test_other_models_leave_them_out():
    world = world_with(BUG % "0", count=30)
    world.step(10)
    world.save("kept.npz")
    assert len(world.events) and "events" not in np.load("kept.npz")
