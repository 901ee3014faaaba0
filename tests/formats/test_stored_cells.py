"""A closed continuous meadow, stored in format 1 when a place's cell was the nearest.

The digests are those that its writer gave. Never write the files again.
"""

from pathlib import Path

import numpy as np
from making import both_tiers

import sandbox
from sandbox.api.history.replay import Replay
from sandbox.api.world import engine_of

STORED = Path(__file__).parent / "stored/cells-1"
AT_10, AT_30 = "74739ec8aced53d6090cd163d9931fae", "35d702128c6e2c2db28e191766224dfb"


def meadow(tier="auto"):
    return sandbox.load(STORED / "snapshot.npz", tier=tier)


def follows_the_old_rule(world):
    return bool(world.wall[3.7, 2])  # the wall is at x = 4


@both_tiers
def test_the_snapshot_and_the_recording_go_on_as_they_would_have(tier):
    replay = Replay(STORED / "recording", tier)
    while not replay.finished:
        replay.step()
    for world in (meadow(tier), replay.take_over()):
        assert world.digest() == AT_10
        world.step(12)
        world.rewind(5)
        world.save("again.npz")
        for each in (world, sandbox.load("again.npz", tier=tier)):
            each.step(13)
            assert each.digest() == AT_30 and follows_the_old_rule(each)


@both_tiers
def test_one_engine_goes_to_the_new_rule_at_a_reset_and_back_at_an_undo(tier):
    world = meadow(tier)
    before = engine_of(world).capture()
    world.step(5)
    world.behaviour("vole").save()
    world.save("meadow.toml")
    assert "the rules of format 1" in world.notices[-1]
    fresh = sandbox.load("meadow.toml", tier="interpreted")
    world.reset()
    for each in (world, fresh):
        each.step(20)
    assert world.digest() == fresh.digest() and not follows_the_old_rule(world)
    assert len(np.unique(np.floor(world.agents().pos), axis=0)) == world.count()
    engine_of(world).restore(before)
    world.step(20)
    assert world.digest() == AT_30


def test_rewinding_past_a_nested_worlds_reset_brings_its_rule_back():
    outer, inner = sandbox.World(size=[3]), meadow()
    outer.nest(inner, (1,))
    outer.step(4)
    inner.reset()
    outer.step(2)
    assert not follows_the_old_rule(inner)
    outer.rewind(4)
    outer.step(18)
    assert inner.digest() == AT_30
