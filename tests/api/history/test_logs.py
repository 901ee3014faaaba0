"""A model that reads its own events or past measures has them as state."""

import itertools

import numpy as np
import pytest
from making import failure, world_with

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


def test_events_by_index_slice_and_in_reverse_are_those_of_the_whole_list(monkeypatch):
    monkeypatch.setattr("sandbox.engine.store.events.MOST_BYTES", 12_000)
    code = """
        def act(me, world):
            me.log("seen", place=me.pos, word="ab"[me.id % 2], items=[me.id])
            me.spawn()
            me.die()
        def update(world):
            world.log("last", was=world.events[-1]["event"])
            KEPT.append((world.events, list(world.events)))
            assert world.tick != 9
    """
    monkeypatch.setattr("builtins.KEPT", kept := [], raising=False)
    world = world_with(code, count=5)
    world.step(9)
    failure(world)  # the events of that tick are taken back, though `update` has kept them
    world.log("later")
    world.save("saved.npz")
    listed = list(world.events)
    assert 1 < listed[0]["tick"] < 9 and [each["tick"] for each in listed[-2:]] == [9, 9]
    for events, whole in (
        *kept,
        (world.events, listed),
        (sandbox.load("saved.npz").events, listed),
    ):
        n = len(whole)
        assert len(events) == n and list(reversed(events)) == whole[::-1]
        assert [events[i] for i in range(-n, n)] == whole * 2
        for ends in itertools.product([None, -7, 3, 99], [None, -2, 8], [None, -1, 3, -4]):
            assert events[slice(*ends)] == whole[slice(*ends)]
        with pytest.raises(IndexError, match="events"):
            events[n]
