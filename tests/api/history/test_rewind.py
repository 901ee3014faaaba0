"""Rewinding gives the state that was really there, under today's code."""

import numpy as np
import pytest
from api.garden import digests, garden, rewrite
from making import save, world_with

import sandbox
from sandbox.api.history import rewinding
from sandbox.api.world import engine_of, history_of
from sandbox.errors import InputError


@pytest.fixture(autouse=True, params=["sparse", "dense"])
def checkpoints(request, monkeypatch):
    """How many are taken depends on the clock, and no result may."""
    monkeypatch.setattr(rewinding, "SHARE", 1e-12 if request.param == "sparse" else 1e12)


def test_every_tick_can_be_had_again():
    world = garden()
    seen = digests(world, 12)
    for back in (0, 1, 4, 7):
        world.rewind(back)
        assert world.digest() == seen[world.tick]
    assert digests(world, 12) == seen


def fail(world):
    rewrite(world, "me.age += 1", "me.age += 1 // (world.tick - 7)")


def step_inner(world):
    world.inner((1, 1)).step()


@pytest.mark.parametrize(
    "change",
    [
        lambda world: world.add("bug", count=2),
        lambda world: world.add("runaway", count=2),
        lambda world: world.add_layer("heat", 1.0, decay=0.5),
        lambda world: setattr(world.params("bug"), "STEP", 9),
        lambda world: rewrite(world, "me.age = 0", "me.age = 0\n    me.size = me.random()"),
        lambda world: world.inner((1, 1)).agents()[0].diary["met"].add(99),
        lambda world: world.nest(sandbox.World(size=[2]), at=(2, 2)),
        step_inner,
        fail,
    ],
)
def test_on_both_sides_of_a_change(change):
    world = garden()
    seen = digests(world, 5)[:-1]
    change(world)
    seen += digests(world, 6)
    for tick in (9, 8, 7, 5, 3, 2):
        world.rewind(world.tick - tick)
        assert world.digest() == seen[tick]
    world.step(2)
    assert world.tick == 4


def test_the_same_moment_plays_out_under_todays_code():
    world = garden()
    world.step(6)
    rewrite(world, "me.age += 1", "me.age += 100")
    world.params("bug").STEP = 4
    world.step(2)
    world.rewind(5)
    assert world.agents("bug").age.max() == 3
    world.step()
    assert (world.agents("bug").age.max(), world.params("bug").STEP) == (103, 4)
    assert not any("init has changed" in notice for notice in world.notices)


@pytest.mark.parametrize("hold", [lambda layer: layer, np.asarray, lambda layer: layer[2:5]])
def test_a_write_through_a_held_layer_is_an_edit(hold):
    world = garden()
    held = hold(world.scent)
    world.step(3)
    held += 5
    del held
    seen = digests(world, 4)
    world.rewind(2)
    assert world.digest() == seen[2]


def test_ticks_run_again_are_not_seen_again(capsys):
    world = garden()
    rewrite(world, "world.vars.seen +=", "print(world.tick)\n    world.vars.seen +=")
    heard = []
    engine_of(world).listeners.append(heard.append)
    world.step(3)
    world.log("drought")
    world.step(2)
    events = list(world.events)
    world.step(4)
    world.rewind(4)
    assert (len(heard), len(capsys.readouterr().out.split())) == (9, 9)
    assert list(world.events) == events


def test_a_stopped_world_goes_on_once_rewound():
    world = garden()
    rewrite(world, "world.vars.seen +=", "world.tick == 3 and world.stop()\n    world.vars.seen +=")
    world.step(10)
    world.rewind(2)
    assert (world.tick, world.stopped) == (2, None)


def test_a_field_from_init_arrives_beside_one_that_the_tick_makes():
    world = world_with("def init(me, world): me.a = 1", count=2)
    world.step(3)
    save(world, "def init(me, world): me.b = 7\ndef act(me, world): me.c = 1")
    world.rewind(2)
    world.step()
    assert world.agents().b.tolist() == [7, 7]


def test_a_reset_forgets_the_run_before():
    world = garden()
    world.step(6)
    world.params("bug").STEP = 5
    world.reset()
    seen = digests(world, 8)
    world.rewind(4)
    assert world.digest() == seen[4]


def test_the_budget_bounds_how_far_back():
    world = sandbox.World(size=[100, 100], layers={"heat": {"decay": 0.5}})
    world.history_budget = 500_000
    for tick in range(30):
        world.heat = tick
        world.step()
    first, last = history_of(world).span()
    assert history_of(world).used <= 500_000
    assert 3 <= last - first <= 6
    with pytest.raises(InputError, match=f"reaches back to tick {first}.*history_budget"):
        world.rewind(last - first + 1)
    world.rewind(last - first)
    assert world.heat[0, 0] == first
    world.history_budget = 0
    world.step(2)
    assert history_of(world).span() == (world.tick, world.tick)


def test_a_long_quiet_run_keeps_its_start_in_little_room():
    world = sandbox.World(size=[4], layers={"heat": {"initial": 1.0, "decay": 0.01}})
    world.step(600)
    assert history_of(world).used < 600_000
    world.rewind(599)
    assert world.heat[0] == 0.99


@pytest.mark.parametrize("ticks", [-1, 1.5, "2", 10**30])
def test_a_refused_rewind_changes_nothing(ticks):
    world = garden()
    seen = digests(world, 2)
    with pytest.raises(InputError):
        world.rewind(ticks)
    assert world.digest() == seen[-1]


def test_seeking_keeps_the_future_until_an_edit():
    world = garden()
    seen = digests(world, 4)[:-1]
    world.params("bug").STEP = 3
    seen += digests(world, 4)[:-1]
    world.add("bug")
    seen.append(world.digest())
    timeline = history_of(world)
    for tick in (2, 7, 0, 8, 3, 6):
        timeline.seek(tick)
        assert (world.digest(), timeline.span()) == (seen[tick], (0, 8))
    world.add("bug")
    assert timeline.span() == (0, 6)
    with pytest.raises(InputError):
        timeline.seek(7)
