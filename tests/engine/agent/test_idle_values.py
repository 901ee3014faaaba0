"""A colour that names none, and a step too short for a grid: legal, and each gets one notice."""

import pytest
from making import both_tiers, either_tier, failure, places, save, values, world_with, write

from sandbox.api.check import check

BUG = """
import math
from sandbox import Vec
COLOUR, SPEED, SHADES = "red", 1.0, {{0: "red", 1: "rde"}}
def ahead(agent): return agent.pos + agent.v
def put(agent, place): agent.pos = place
def init(me, world):
    me.v, me.still, me.exact, me.name = Vec(0.3, 0), Vec(0.0, 0), me.pos * 1.0, "rde"
    me.colour = 0.5
def {phase}(me, world):
    other = world.agent(1 - me.id % 2)
    {line}
"""
LINE = 11
RED = "'rde' is not a colour, so the usual one shows; did you mean 'red'?"
SHORT = 'is rounded away on a grid, so the agent does not move; take whole steps, or give the world space = "continuous"'  # noqa: E501
COLOURS = [
    "me.colour = 'rde'",
    "me.color = 'rde' if world.tick > 1 else 'red'",
    "me.colour = SHADES[world.tick % 2]",
    "me.colour = me.name",
    "other.colour = me.name",
    "if world.tick == 1: me.spawn(colour='rde')",
]
STEPS = [
    "me.pos += (0.3, 0)",
    "me.pos -= me.v",
    "me.pos += (-0.5, 0)",
    "me.pos = [me.pos.x + 0.3, me.pos.y]",
    "x, y = me.pos; me.pos = (x, y + 0.3)",
    "me.pos = ahead(me)",
    "me.pos = world.wrap(me.pos + me.v)",
    "me.pos += me.random_direction() * 0.3",
    "me.pos += (me.uniform(-0.3, 0.3), 0)",
    "me.intend(me.pos + me.v * 0.3)",
    "other.pos += (0.1, 0)",
    "other.pos = other.pos + me.v",
]
SOUND = [
    "me.colour = ('Light Blue', '#abc', '#A0B0C0', '', 'rgb(1, 2, 3)')[world.tick]",
    "me.colour = None if world.tick else 7; me.glyph = me.name",
    "me.pos += me.still",
    "me.pos += (0.0 * me.id, math.cos(math.pi / 2))",
    "me.pos += Vec(me.gauss(), me.gauss()).unit()",
    "me.intend(me.pos + me.offset(other).unit())",
    "me.pos += (me.gauss(), me.gauss())",
    "me.pos = world.size / 2 + (0.2, 0)",
    "me.exact += me.v / 9; me.pos = me.exact",
    "me.exact += me.v / 9; put(me, me.exact)",
    "to = me.pos + me.still + me.v; me.pos = to; me.still = to - me.pos",
    "me.pos = other.pos + me.v",
    "other.pos += me.v",  # two of these make a whole step
    "me.exact = world.wrap(me.pos + me.v) * 1.0",
]


def stepped(line, tier, **keys):
    code = BUG.format(line=line, phase="sense" if "intend" in line else "act")
    world = world_with(code, at=[[0, 0], [5, 5], [2, 7], [7, 2]], tier=tier, **keys)
    world.step(5)
    return world


def advice(world):
    return [each.rpartition("/")[2] for each in world.notices if ": version " not in each]


@both_tiers
@pytest.mark.parametrize("line", COLOURS)
def test_an_unknown_colour_is_kept_and_noticed_once(line, tier):
    world = stepped(line, tier)
    assert advice(world) == [f"bug.py:{LINE}: {RED}"]
    assert "rde" in values(world, "colour") or "SHADES" in line


@both_tiers
@pytest.mark.parametrize("line", STEPS)
def test_a_step_that_rounds_to_nothing_is_noticed_once(line, tier):
    world = stepped(line, tier)
    [notice] = advice(world)
    assert notice.startswith(f"bug.py:{LINE}: a step of (") and notice.endswith(SHORT)
    assert list(places(world).values()) == [(0, 0), (5, 5), (2, 7), (7, 2)]


@both_tiers
@pytest.mark.parametrize("line", SOUND)
def test_a_sound_colour_or_move_is_not(line, tier):
    assert stepped(line, tier).notices == []


def test_the_advice_on_steps_works():
    world = stepped("me.pos += (0.3, 0)", "compiled", space="continuous")
    assert (world.agent(1).pos, world.notices) == (pytest.approx((6.5, 5)), [])


@both_tiers
@pytest.mark.parametrize(("size", "step"), [([9], "0.3"), ([4, 4, 4], "(0, 0.3, 0)")])
def test_a_step_in_one_dimension_or_three(size, step, tier):
    world = world_with(f"def act(me, world): me.pos += {step}", count=2, size=size, tier=tier)
    world.step()
    assert [SHORT in each for each in world.notices] == [True]


@both_tiers
def test_a_parameter_that_goes_wrong_while_the_world_runs(tier):
    world = stepped("me.colour = COLOUR; me.pos += (SPEED, 0)", tier)
    for name, value in [("COLOUR", "rde"), ("COLOUR", "bleu"), ("SPEED", 0.3)]:
        setattr(world.params("bug"), name, value)
        world.step(2)
    red, blue, step = advice(world)
    assert ("'red'?" in red, "'blue'?" in blue, "(0.3, 0)" in step) == (True, True, True)


@both_tiers
def test_the_same_mistake_is_noticed_in_each_world_and_after_each_edit(tier):
    for _ in range(2):
        world = stepped("me.colour = 'rde'", tier)
        assert len(advice(world)) == 1
    save(world, BUG.format(line="me.colour = 'rde'; me.pos += me.v", phase="act"))
    world.step(2)
    assert len(advice(world)) == 3


def test_machine_code_hands_over_one_agent_and_no_more():
    code = """
        from sandbox.compiler.runtime.markers import compiling
        def init(me, world): me.colour, me.python = 0, 0
        def act(me, world):
            me.colour = "rde"
            me.pos += (0.3, 0)
            me.python += not compiling()
    """
    world = world_with(code, count=50, tier="auto")
    world.step(10)
    assert (len(world.notices), sum(values(world, "python"))) == (2, 2)


@pytest.mark.parametrize(
    ("colour", "words"),
    [
        ("f'#{me.id:05x}'", "six digits"),
        ("'#12345'", "six digits"),
        ("'ff8000'", "did you mean '#ff8000'?"),
        ("'0.5'", "without quotes"),
        ("'None'", "hides an agent"),
        ("'Purpel'", "did you mean 'purple'?"),
        ("'infected'", "a CSS name"),
    ],
)
def test_each_sort_of_unknown_colour_has_its_way_forward(colour, words):
    [notice] = stepped(f"me.colour = {colour}", "auto").notices
    assert words in notice


@either_tier
def test_a_copy_of_an_unknown_colour_is_no_second_mistake(tier):
    line = "if world.tick: me.colour = other.colour; me.spawn()\n    else: me.colour = 'rde'"
    assert advice(stepped(line, tier)) == [f"bug.py:{LINE + 1}: {RED}"]


@both_tiers
@pytest.mark.parametrize("colour", ["(255, 128, 0)", "[255, 128, 0]", "Vec(1.0, 0.5, 0.0)"])
def test_three_numbers_as_a_colour_are_given_in_hex(colour, tier):
    code = BUG.format(line=f"me.colour = {colour}", phase="act")
    error = failure(world_with(code, count=2, tier=tier))
    assert (error.line, "write '#ff8000'" in error.message) == (LINE, True)


def test_check_finds_those_that_run_and_those_written_out_in_lines_that_do_not():
    code = """
        def act(me, world):
            me.colour = "rde"
            me.pos += me.random_direction() * 0.3
            if world.tick > 99:
                me.colour = "bleu" if me.id else "red"
                me.spawn(color="#12345")
                me.pos -= (0, 0.25)
    """
    report = check(write("bug", code))
    assert [each.partition("bug.py:")[2][0] for each in report.notices] == list("23567")
    assert (report.tier, report.errors) == ("compiled", [])


def test_one_agent_moved_from_outside():
    world = world_with("", at=[[2, 2]])
    world.agent(0).pos = (2.2, 2)
    assert world.notices == []
    world.agent(0).pos += (0.3, 0)
    assert [each.startswith("test_idle_values.py:") for each in advice(world)] == [True]
