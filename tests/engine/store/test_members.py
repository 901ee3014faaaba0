"""Members of enums in fields."""

import enum

import numpy as np
import pytest
from making import failure, save, values, world_with, write

import sandbox
from sandbox.picture.scene import Scene

CIVIL = """
    from enum import Enum, Flag, IntEnum, IntFlag, StrEnum
    State = Enum("State", "QUIET ACTIVE JAILED")
    Level = IntEnum("Level", dict(LOW=0, MID=1, HIGH=5))
    Hue = StrEnum("Hue", "red blue")
    Can = Flag("Can", "RUN SWIM")
    Has = IntFlag("Has", "KEY MAP")
"""
CITIZEN = """
    from civil import *
    from sandbox import Vec
    NEXT = {State.QUIET: State.ACTIVE, State.ACTIVE: State.QUIET, State.JAILED: State.QUIET}
    def setup(world):
        world.vars.last = State.QUIET
    def init(me, world):
        me.role = None if me.id < 2 else State.QUIET
        me.state, me.level, me.hue = me.choice(list(State)), Level.LOW, Hue.red
        me.can, me.has, me.mixed, me.sum = Can(0), Has.KEY, Level.MID, 0
        me.mixed, me.word, me.colour = me.mixed + 1, "", Hue.red
    def act(me, world):
        other = me.nearest("bug")
        me.sum += (other.state is me.state) + (other.state != me.role) + me.state.value
        me.sum += me.level * other.level + (me.level < other.level) + (Can.RUN in me.can)
        me.sum += len(range(me.level)) + Vec(me.level, 0).x + me.level.bit_length()
        match me.state:
            case State.ACTIVE:
                me.level, me.hue, me.role = Level.HIGH, Hue.blue, None
                me.can |= Can.RUN
                me.has = ~me.has
            case State.JAILED | State.QUIET:
                me.can ^= Can.SWIM
                me.mixed = me.mixed + 1 if me.id % 2 else Level.HIGH
        me.state, me.colour, me.word = NEXT[me.state], me.hue, me.state.name
        if me.id == 3:
            me.spawn(level=Level.MID, state=State.JAILED, sum=Level.HIGH)
            me.log("seen", state=me.state, level=me.level)
    def update(world):
        assert all(isinstance(a.state, State) for a in world.agents("bug"))
        assert world.vars.last in (State.QUIET, State.ACTIVE, State.JAILED)
"""
COP = """
    from civil import State
    def act(me, world):
        suspect = me.nearest("bug")
        world.vars.last = suspect.state
        if suspect.state is State.ACTIVE:
            suspect.state = State.JAILED
"""
MOODY = """
    import enum
    Mood = enum.{}("Mood", {!r})
    def init(me, world):
        me.mood = list(Mood)[me.id]
    def act(me, world):
        me.wild = me.mood is Mood.WILD
"""


def test_both_tiers_keep_members_for_each_kind_that_shares_a_module():
    write("civil", CIVIL), write("cop", COP)
    tiers = ("interpreted", "compiled")
    worlds = [world_with(CITIZEN, count=20, tier=t, kinds={"cop": {"count": 9}}) for t in tiers]
    for world in worlds:
        world.step(4)
    assert worlds[0].digest() == worlds[1].digest()
    assert list(worlds[0].events) == list(worlds[1].events)
    assert "JAILED" in world.agents("bug").table()["state"]
    seen = next(event for event in world.events if event["event"] == "seen")
    assert seen["state"] in ("QUIET", "ACTIVE") and type(seen["level"]) is int
    bug = world.agents("bug")[0]
    fields = [type(each) for each in (bug.state, bug.level, bug.hue, bug.can, bug.has, bug.mixed)]
    assert [each.__name__ for each in fields] == ["State", "Level", "Hue", "Can", "Has", "int"]
    states, active = world.agents("bug").state, enum.Enum("State", "ACTIVE").ACTIVE
    assert (states == active).tolist() == [each.name == "ACTIVE" for each in states]
    assert world.agents("bug").table()["state"] == [each.name for each in states]


def test_a_member_is_matched_by_name_after_a_reload_a_snapshot_and_a_rewind():
    world = world_with(MOODY.format("Enum", "CALM WILD"), count=2, tier="auto")
    world.history_budget = 1 << 24
    world.step(2)
    save(world, MOODY.format("IntEnum", "WILD NEW CALM"))
    world.save("moody.npz")
    world.rewind(1)
    for each in (world, sandbox.load("moody.npz", tier="interpreted")):
        each.step()
        assert (values(each, "mood"), values(each, "wild")) == ([3, 1], [False, True])


def test_a_member_that_is_gone_is_kept_until_it_comes_back():
    world = world_with(MOODY.format("Enum", "CALM WILD"), count=2, tier="auto")
    save(world, MOODY.format("Enum", "STILL WILD") + "        me.mood = me.mood")
    world.step()
    assert repr(world.agents()[0].mood) == "<Mood.CALM, no longer defined>"
    assert sum("Mood.CALM, which is no longer defined" in each for each in world.notices) == 1
    save(world, MOODY.format("Enum", "WILD CALM"))
    assert world.agents()[0].mood.value == 2


@pytest.mark.parametrize("sort", ["Enum", "IntEnum"])
def test_a_renamed_class_starts_afresh_and_its_values_come_back(sort):
    code = MOODY.format(sort, "CALM WILD")
    world = world_with(code, count=2)
    world.agents().mood = world.agents()[1].mood
    save(world, code.replace("Mood", "Temper"))
    assert [each.name for each in values(world, "mood")] == ["CALM", "WILD"]
    assert any("was a member of Mood and is now a member of Temper" in n for n in world.notices)
    save(world, code)
    assert [each.name for each in values(world, "mood")] == ["WILD", "WILD"]


def test_a_field_of_ints_follows_its_code_to_an_int_enum_and_back():
    plain = "def init(me, world): me.mood = 1"
    world = world_with(plain, count=2)
    world.agents().mood = [2, 1]
    save(world, MOODY.format("IntEnum", "CALM WILD"))
    assert [each.name for each in values(world, "mood")] == ["WILD", "CALM"]
    save(world, MOODY.format("IntEnum", "CALM WILD").replace("list(Mood)[me.id]", "1"))
    assert repr(values(world, "mood")) == "[2, 1]"
    world.agents().mood = [7, 1]
    save(world, MOODY.format("IntEnum", "CALM WILD"))
    assert repr(values(world, "mood")) == "[7, 1]"


def test_an_int_enum_is_numbers_to_numpy_and_becomes_them_when_added_to():
    code = MOODY.format("IntEnum", "CALM WILD") + "        me.nearest().mood += 10"
    world = world_with(code, count=2)
    bugs, mood = world.agents(), type(world.agents()[0].mood)
    assert np.bincount(bugs.mood).tolist() == [0, 1, 1]
    bugs.mood = np.where(bugs.mood == mood.CALM, mood.WILD, mood.CALM)
    assert bugs.mood[0] is bugs[0].mood is mood.WILD
    world.step()
    assert repr(values(world, "mood")) == "[12, 11]"


def test_members_go_with_an_agent_to_a_kind_that_holds_ints():
    write("ant", "def init(me, world): me.mood = 0")
    world = world_with(MOODY.format("IntEnum", "CALM WILD"), count=2, kinds={"ant": {"count": 1}})
    world.agents("bug").become("ant")
    assert repr(values(world, "mood", "ant")) == "[1, 2, 0]"


def test_a_program_gets_its_own_class_once_it_has_stored_it():
    world = world_with(MOODY.format("Enum", "CALM WILD"), count=2)
    own, (a, b) = enum.Enum("Mood", "WILD CALM"), world.agents()
    a.mood = own.WILD
    world.step()
    assert a.mood is b.mood is own.WILD
    assert a.wild
    assert ("mood", "Mood.WILD") in [row[:2] for row in Scene(world._engine).inspect(a.id).fields]


def test_a_kind_with_no_class_of_its_own_follows_a_save_of_another():
    write("ant", "def act(me, world): me.seen = world.agent(0).mood.value")
    code = MOODY.format("Enum", "CALM WILD").partition("    def act")[0]
    world = world_with(code, count=1, tier="compiled", kinds={"ant": {"count": 1}})
    world.step()
    save(world, code.replace("CALM WILD", "WILD CALM"))
    world.step()
    assert values(world, "seen", "ant") == [2]


def test_two_classes_of_one_name():
    write("ant", MOODY.format("Enum", "BUSY WILD CALM IDLE"))
    code = MOODY.format("Enum", "CALM WILD")
    world = world_with(code, count=2, kinds={"ant": {"count": 2}})
    assert [mood.value for mood in values(world, "mood", None)] == [1, 2, 3, 4]
    world = world_with(code + "        me.x = ant.Mood.CALM\n    import ant", count=2)
    assert "bug and ant each have a class Mood with a member CALM" in failure(world).message


def test_a_member_of_another_class_is_refused():
    code = MOODY.format("Enum", "CALM WILD") + "        me.mood = Hue.RED"
    error = failure(world_with(code + "\n    Hue = enum.Enum('Hue', 'RED')", count=2))
    assert "holds a member of Mood, so it cannot take a member of Hue" in error.message
