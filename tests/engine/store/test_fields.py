"""What a field can hold."""

import numpy as np
import pytest
from making import both_tiers, either_tier, failure, values, world_with

import sandbox
from sandbox import Vec

PAIR = [[0, 0], [1, 0]]


@both_tiers
def test_each_plain_type_comes_back_as_itself_and_unset_is_its_zero(tier):
    code = """
        from sandbox import Vec
        def act(me, world):
            if me.id == 1:
                me.b, me.i, me.f, me.s = True, -(2**63), 0.1, "ünï"
                me.v, me.w, me.a = Vec(1, 2), Vec(0.5, 0, 1), world.agent(0)
    """
    world = world_with(code, PAIR, tier=tier)
    world.step()
    unset, given = ([getattr(agent, name) for name in "bifsvw"] for agent in world.agents())
    assert repr(given) == repr([True, -(2**63), 0.1, "ünï", Vec(1, 2), Vec(0.5, 0.0, 1.0)])
    assert repr(unset) == repr([False, 0, 0.0, "", Vec(0, 0), Vec(0.0, 0.0, 0.0)])
    assert values(world, "a") == [None, world.agent(0)]
    world.agent(0).die()
    assert world.agent(1).a is None


@both_tiers
def test_a_wider_store_restarts_the_tick_with_the_wider_type(tier):
    code = """
        from sandbox import Vec
        def init(me, world):
            me.n, me.v, me.runs, me.gift = True, Vec(1, 1), 0, 1
        def act(me, world):
            me.runs += 1
            me.pos += (0, 1)
            if me.id == 1 and world.tick == 0:
                me.n = 2
            if me.id == 1 and world.tick == 1:
                me.n = 2.5
                me.v = me.v / 2
                world.agent(0).gift += 0.5
    """
    world = world_with(code, PAIR, tier=tier)
    world.step()
    assert repr(values(world, "n")) == "[1, 2]"
    world.step()
    assert repr(values(world, "n")) == "[1.0, 2.5]"
    assert (values(world, "v"), values(world, "gift")) == ([[1, 1], [0.5, 0.5]], [1.5, 1])
    assert (values(world, "runs"), values(world, "pos")) == ([2, 2], [[0, 2], [1, 2]])


@both_tiers
def test_a_field_that_a_later_agent_makes_reads_as_zero_to_an_earlier(tier):
    code = """
        def act(me, world):
            if me.id:
                me.late = 3
            else:
                me.saw = me.late + 1
    """
    world = world_with(code, PAIR, tier=tier)
    world.step()
    assert values(world, "saw") == [1, 0]


@either_tier
def test_containers_nest_and_are_copied_when_stored(tier):
    code = """
        from sandbox import Vec
        def init(me, world):
            start = [1]
            me.trail = start
            start.append("not stored")
            me.notes = {"seen": set(), (1, 2): [Vec(1, 2), (0.5, None)]}
        def act(me, world):
            other = me.nearest()
            me.trail.append(len(other.trail))
            list(other.trail).append("only a copy")
            me.notes["seen"].add(other)
            me.backup = me.trail
            me.backup.append("its own")
    """
    world = world_with(code, PAIR, tier=tier)
    world.step(2)
    first, second = world.agents()
    assert (first.trail, second.trail) == ([1, 1, 2], [1, 1, 2])
    assert first.backup == [1, 1, 2, "its own"]
    assert first.notes == {"seen": {second}, (1, 2): [(1, 2), (0.5, None)]}
    assert [type(each) for each in first.notes[1, 2]] == [Vec, tuple]
    world.remove(second)
    assert first.notes["seen"] == {None}


def test_a_set_is_walked_in_order():
    code = "def init(me, world):\n    me.walk = ''.join({'d', 'b', 'e'} | set('ca'))"
    assert world_with(code, count=1).agent(0).walk == "abcde"


@both_tiers
def test_colours_mix_freely_under_either_spelling(tier):
    code = """
        def act(me, world):
            if me.id == 0:
                me.colour = "red"
            elif me.id == 1:
                me.color = 0.25
            elif me.id == 2:
                me.colour = None
            else:
                me.colour, me.glyph = "#00ff7f", "@"
    """
    world = world_with(code, count=4, tier=tier)
    world.step()
    assert values(world, "colour") == values(world, "color") == ["red", 0.25, None, "#00ff7f"]
    assert values(world, "glyph") == ["", "", "", "@"]
    world.agents().colour = np.array([-1, 0.5, 7, np.nan])
    assert values(world, "colour") == [0, 0.5, 1, 0]


@either_tier
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("me.energy = 'high'", "holds an int, so it cannot take a string"),
        ("me.nearest().energy = None", "holds an int"),
        ("me.energy = me.energy << 63", "64 bits"),
        ("me.thing = object()", "cannot be stored"),
        ("me.things = [print]", "cannot be stored"),
        ("me.id = 3", "cannot be set"),
        ("me.energy = me.enrgy", "did you mean 'energy'"),
        ("me.energy = me.x", ".pos.x"),
        ("me.colour = (1, 0, 0)", "#rrggbb"),
        ("world.total = 1", "world.vars.total"),
    ],
)
def test_a_bad_store_names_its_line_and_cause(tier, line, words):
    code = f"def init(me, world):\n    me.energy = 1\ndef act(me, world):\n    {line}"
    error = failure(world_with(code, PAIR, tier=tier))
    assert error.file.endswith("bug.py") and error.line == 4 and words in error.message


def test_near_misses_get_a_notice():
    code = """
        def init(me, world):
            me.energy = 1
        def sense(me, world):
            me.enrgy = 2
        def step(me, world):
            pass
    """
    world = world_with(code, PAIR)
    world.step(2)
    about_step, about_energy = world.notices
    assert "bug.py:5" in about_step and "did you mean 'act'" in about_step
    assert "did you mean 'energy'" in about_energy


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("class Bug:\n    def act(self, world):\n        pass", "bug.py:1: a behaviour is plain"),
        ("seen = []\ndef act(me, world):\n    seen.append(me.id)", None),
    ],
)
def test_code_that_cannot_do_what_it_seems_to_gets_a_notice(code, words):
    assert [words in notice for notice in world_with(code).notices] == [True] * bool(words)


def test_global_is_refused_with_advice():
    with pytest.raises(sandbox.BehaviourError, match=r"bug.py:3: .*world\.vars\.total"):
        world_with("total = 0\ndef act(me, world):\n    global total", PAIR)


def test_ordinary_python_runs_as_it_would_anywhere():
    code = """
        from __future__ import annotations
        import enum
        from dataclasses import dataclass
        from typing import NamedTuple
        class Mood(enum.IntEnum):
            CALM = 3
        class Pair(NamedTuple):
            a: int
        @dataclass
        class Tally:
            n: int = 0
        def act(me, world):
            tally, row = Tally(), [1, 2]
            tally.n += Mood.CALM + Pair(1).a
            row[1:] += [tally.n]
            me.total, me.mood = sum(row), Mood.CALM
    """
    world = world_with(code, PAIR)
    world.step()
    assert (values(world, "total"), values(world, "mood")) == ([7, 7], [3, 3])
