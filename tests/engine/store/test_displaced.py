"""Values that a change of type displaced come back when the code returns to that type."""

import pytest
from making import either_tier, save, values, world_with

import sandbox

SCORE = "def init(me, world):\n    me.score = {}\ndef act(me, world):\n    {}\n"
ADD = "me.score += 1 + me.id"
LATER = "if world.tick not in (50, 51): me.score += 1 + me.id"


def reopened(world):
    world.save("kept.npz")
    return sandbox.load("kept.npz")


def on_and_back(world):
    world.step()
    world.rewind(1)
    return world


def other_typo(world):
    save(world, SCORE.format("'0'", ADD))
    return world


@either_tier
@pytest.mark.parametrize("meanwhile", [lambda world: world, reopened, on_and_back, other_typo])
def test_a_stray_comma_that_is_mended(tier, meanwhile):
    world = world_with(SCORE.format("0", ADD), count=2, tier=tier)
    world.step(50)
    save(world, SCORE.format("0,", ADD))
    world = meanwhile(world)
    save(world, SCORE.format("0", ADD))
    world.step()
    assert (values(world, "score"), world.errors) == ([51, 102], [])


@pytest.mark.parametrize("meanwhile", [lambda world: world, reopened])
@pytest.mark.parametrize(("act", "ticks"), [(ADD, 0), (LATER, 2)])
def test_one_that_fails_gives_way_to_the_good_version_with_its_values(meanwhile, act, ticks):
    world = world_with(SCORE.format("0", ADD), count=2)
    world.step(50)
    save(world, SCORE.format("0,; me.new = 1", act))
    world.step(ticks)
    world = meanwhile(world)
    world.step()
    assert (values(world, "score"), len(world.errors)) == ([51, 102], 1)
    assert hasattr(world.agent(0), "new") == bool(ticks)


@pytest.mark.parametrize(
    ("first", "act", "typo", "mended", "expected"),
    [
        ("0", "me.score += 1", "None", "0.0", 2.0),
        ("0.0", "me.score += 0.25", "''", "0", 0.5),
        ("''", "me.score += 'a'", "0", "''", "aa"),
        ("[]", "me.score.append(1)", "[],", "[]", [1, 1]),
        ("{}", "me.score[world.tick] = 1", "[]", "{}", {0: 1, 1: 1}),
        ("world.zero", "me.score += (1, 2)", "0", "world.zero", sandbox.Vec(2, 4)),
    ],
)
def test_every_type(first, act, typo, mended, expected):
    world = world_with(SCORE.format(first, act), count=1)
    world.step(2)
    save(world, SCORE.format(typo, act))
    save(world, SCORE.format(mended, act))
    assert repr(world.agent(0).score) == repr(expected)
    assert "its earlier values are back" in world.notices[-2]


def test_those_born_meanwhile_get_what_init_gives():
    world = world_with(SCORE.format("7", ADD), count=3)
    world.step()
    save(world, SCORE.format("7,", "pass"))
    world.remove(world.agent(0))
    world.add("bug")
    world.step()
    save(world, SCORE.format("7", ADD))
    assert values(world, "score") == [9, 10, 7]


@either_tier
def test_a_field_that_only_act_sets(tier):
    act = "def act(me, world):\n    if me.id == world.tick: me.mark = {}"
    world = world_with(act.format("5"), count=3, tier=tier)
    for text in ("'five'", "6"):
        world.step()
        save(world, act.format(text))
    world.step()
    assert values(world, "mark") == [5, 0, 6]


def test_a_reset_and_a_del_forget_them():
    for forget in (sandbox.World.reset, lambda world: delattr(world.agents("bug"), "score")):
        world = world_with(SCORE.format("0", ADD), count=1)
        world.step(5)
        save(world, SCORE.format("''", "pass"))
        forget(world)
        save(world, SCORE.format("0", ADD))
        assert values(world, "score") == [0]
