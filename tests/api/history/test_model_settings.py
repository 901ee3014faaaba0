"""A parameter or rate that the model changes is state. One that the user sets stays."""

from pathlib import Path

import pytest
from making import both_tiers, save, values, world_with, write

import sandbox
from sandbox.api.history import rewinding

COOLING = """
    T = 100.0
    HALF = T / 2
    def act(me, world):
        me.felt = HALF
    def update(world):
        world.params("bug").T *= 0.5
        world.rate *= 2
"""


@pytest.fixture(autouse=True, params=["sparse", "dense"])
def _checkpoints(request, monkeypatch):
    monkeypatch.setattr(rewinding, "SHARE", 1e-12 if request.param == "sparse" else 1e12)


def heat(world):
    return world.params("bug").T


@both_tiers
@pytest.mark.parametrize("back", [lambda world: world.rewind(4), sandbox.World.reset])
def test_it_goes_back_with_the_world(tier, back):
    world = world_with(COOLING, count=1, tier=tier, rate=1)
    world.step(4)
    back(world)
    assert (heat(world), world.rate) == (100, 1)
    world.step(4)
    assert (heat(world), values(world, "felt"), world.rate) == (6.25, [6.25], 16)
    world.rewind(1)
    assert (heat(world), world.rate) == (12.5, 8)


def test_what_the_user_set_stays():
    world = world_with(COOLING, count=1, kinds={"bug": {"count": 1, "params": {"T": 64}}})
    world.step(3)
    world.params("bug").T = 64
    world.rate = 5
    world.step(2)
    world.rewind(1)
    assert (heat(world), world.rate) == (32, 10)
    world.rewind(2)
    assert (world.tick, heat(world), world.rate) == (2, 64, 5)
    world.step()
    world.reset()
    assert (heat(world), world.rate) == (64, 5)


def test_an_edit_of_the_value_stays_and_another_edit_leaves_it_alone():
    world = world_with(COOLING, count=1)
    world.step(3)
    save(world, COOLING.replace("HALF\n", "HALF + 0\n"))
    world.rewind(1)
    assert heat(world) == 25
    save(world, COOLING.replace("100.0", "8.0"))
    world.rewind(1)
    assert heat(world) == 8


def test_a_snapshot_knows_whose_it_is_and_a_recipe_has_only_the_users():
    world = world_with(COOLING, count=1)
    world.params("bug").T = 40
    world.step(2)
    world.save("kept.npz")
    world.save("kept.toml")
    back = sandbox.load("kept.npz")
    assert heat(back) == 10
    back.reset()
    again = sandbox.load("kept.toml")
    assert (heat(back), heat(again), back.rate, again.rate) == (40, 40, 30, 30)


def test_setup_does_not_add_up_over_resets():
    world = world_with('N = 1\ndef setup(world):\n    world.params("bug").N += 1', count=1)
    world.reset()
    assert world.params("bug").N == 2


def test_an_outer_worlds_update_is_the_model_too():
    write("cold", "T = 8.0")
    write("worlds/cellar.toml", "size = [2]\n[kinds.cold]")
    code = 'def update(world):\n    world.inner((0, 0)).params("cold").T /= 2'
    world = world_with(code, worlds={"cellar": {"preset": "cellar", "at": [0, 0]}})
    world.step(3)
    world.rewind(2)
    assert world.inner((0, 0)).params("cold").T == 4
    world.reset()
    assert world.inner((0, 0)).params("cold").T == 8


def test_a_programs_own_draws_go_on_after_a_snapshot():
    world = world_with("", count=2)
    world.step()
    first = world.rng.random(), world.agent(1).random()
    world.save("kept.npz")
    back, reseeded = sandbox.load("kept.npz"), sandbox.load(Path("kept.npz"), seed=2)
    drawn = [(each.rng.random(), each.agent(1).random()) for each in (world, back, reseeded)]
    assert drawn[0] == drawn[1] != first and drawn[2][0] != drawn[0][0]


DAY = """
    STEP = 1
    def init(me, world):
        me.n = 0
    def act(me, world):
        me.n += STEP
    def at_night(me, world):
        me.n += 100 * STEP
    def update(world):
        if world.tick == 2:
            {}
"""
NIGHT = "STEP = 1\ndef act(me, world):\n    me.n += 100 * STEP\n"
SWAPS = ['world.set_behaviour("bug", "night")', 'world.behaviour("bug").act = at_night']


def day_then_night(swap, ticks=5):
    write("night", NIGHT)
    world = world_with(DAY.format(swap), count=1)
    world.step(ticks)
    return world


def reopened(world, name):
    world.save(name)
    return sandbox.load(name)


@pytest.mark.parametrize("swap", SWAPS)
@pytest.mark.parametrize("ticks", range(6))
def test_code_that_the_model_swapped_in_goes_back_with_the_world(swap, ticks):
    world = day_then_night(swap)
    world.rewind(ticks)
    world.step(ticks)
    assert (values(world, "n"), world.errors) == ([203], [])


@pytest.mark.parametrize("swap", SWAPS)
@pytest.mark.parametrize("name", [None, "kept.npz", "kept.toml"])
def test_a_reset_and_a_recipe_start_with_the_users_code_and_settings(swap, name):
    world = day_then_night(swap)
    world.params("bug").STEP = 2
    world = reopened(world, name) if name else world
    world.reset()
    world.step(5)
    assert values(world, "n") == [406]


@pytest.mark.parametrize("swap", SWAPS)
def test_code_that_the_user_swapped_in_afterwards_stays(swap):
    world = day_then_night(swap)
    write("dawn", "def act(me, world):\n    me.n += 7")
    world.set_behaviour("bug", "dawn")
    world.rewind(4)
    world.step(3)
    assert values(world, "n") == [22]


def test_the_past_does_not_change_with_the_file_that_the_model_swapped_in():
    world = day_then_night(SWAPS[0], 6)
    save(world, NIGHT.replace("100", "1000"), "night")
    world.rewind(2)
    assert values(world, "n") == [103]
    world.step()
    assert values(world, "n") == [1103]


@pytest.mark.parametrize("make", ["world.add('moth', 2)", "world.add_kind('moth')"])
def test_a_kind_and_a_layer_that_update_makes_come_at_their_tick_again(make):
    moth = "STEP = 1\ndef setup(world): world.vars.n = 0\ndef update(world): world.vars.n += STEP"
    write("moth", moth)
    fire = "world.add_layer('fire', initial=1.0, decay=0.5)"
    world = world_with(f"def update(world):\n    if world.tick == 5: {make}; {fire}", count=1)
    world.step(10)
    first = world.digest()
    assert (world.vars.n, world.fire[0, 0]) == (4, 0.0625)
    world.rewind(7)
    world.save("before.npz")
    world.save("recipe.toml")
    for again in (world, sandbox.load("before.npz"), sandbox.load("recipe.toml")):
        again.step(10 - again.tick)
        assert again.digest() == first
    world.params("moth").STEP = 10
    world.reset()
    world.step(10)
    assert world.vars.n == 40


RATES = "RATES = {'birth': [1]}\ndef act(me, world):\n    me.rate = RATES['birth'][0]\n"


def test_a_parameter_is_changed_in_place():
    world = world_with(RATES, count=1)
    world.step(2)
    world.params("bug").RATES["birth"][0] = 9
    world.params("bug").RATES["death"] = 2
    world.save("kept.npz")
    world.rewind(1)
    for each in (world, sandbox.load("kept.npz")):
        each.step()
        assert (each.agent(0).rate, each.params("bug").RATES) == (9, {"birth": [9], "death": 2})


def test_one_that_update_changes_in_place_is_state():
    world = world_with(
        RATES + "def update(world): world.params('bug').RATES['birth'][0] *= 2", count=1
    )
    world.step(4)
    world.rewind(2)
    world.step(2)
    assert world.agent(0).rate == 8
    world.reset()
    assert world.params("bug").RATES == {"birth": [1]}


def test_a_copy_of_a_parameter_follows_a_save():
    world = world_with(RATES, count=1)
    assert world.params("bug").RATES == {"birth": [1]}
    save(world, RATES.replace("[1]", "[2]"))
    assert world.params("bug").RATES == {"birth": [2]}


@pytest.mark.parametrize("key", ["y.N", "kinds.y.params.N", "params.N"])
def test_a_setting_that_a_shared_update_would_never_read_is_refused(key):
    write("tally", "N = 1\ndef update(world): world.measure('n', N)")
    kinds = "[kinds.x]\nbehaviour = 'tally'\n[kinds.y]\nbehaviour = 'tally'"
    write("two.toml", f"size = [9]\nrules = 'tally'\n{kinds}")
    with pytest.raises(sandbox.InputError, match=r"set x\.N instead"):
        sandbox.load("two.toml", set={key: 2})
    world = sandbox.load("two.toml", set={"x.N": 2})
    world.step()
    assert (world.measures["n"], world.notices) == (2, [])
    world.params("y").N = 3
    assert "read x.N, not y.N" in world.notices[0]
