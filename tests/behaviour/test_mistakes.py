"""A beginner's mistakes in a behaviour: each gets its line and a way forward."""

import pytest
from making import either_tier, failure, save, world_with

import sandbox

BUG = """
TOTAL = 0
def init(me, world):
    me.energy = 5
    me.heading = me.random_direction()
    world.vars.eaten = 0
def act(me, world):
    {}
"""
LINE = 7
ERRORS = {
    "me.pos.x += 1": "make a new one",
    "me.pos[0] = 1": "make a new one",
    "me.pos > 3": "compare its .x",
    "me.heading.turn(90)": "did you mean 'turned'",
    "me.heading.normalise()": "unit",
    "me.heading.length()": "length is a value",
    "me.granted()": "me.granted is a value",
    "len(me.neighbours)": "me.neighbours is a function",
    "me.neighbours(radius=2)": "me.neighbours(kind=None, area=1)",
    "me.neighbours(2)": "by keyword",
    "me.random(0, 5)": "it is me.random()",
    "world.at(1, 2)": "a place as one tuple",
    "energy -= 1": "me.energy",
    "print(energy)": "did you mean me.energy",
    "TOTAL += 1": "world.vars.total",
    "random.random()": "me.random()",
    "itertools.count()": "import itertools",
    "note('A4')": "from sandbox import note",
    "from sandbox import Vector": "Vec,",
    "me.pos = me.intended": "test me.granted",
    "me.distance(me.nearest())": "gives None",
    "me.nearest().die()": "gives None",
    "child = me.spawn(); child.energy = 1": "spawn() gives nothing back",
    "max(*(None and world.path(me.pos, me.pos)))": "world.path() gives None",
    "me.move(1, 0)": "me.pos +=",
    "me.tick": "world.tick",
    "me.bleep('C4')": "sandbox.note('C4')",
    "world.random_place()": "me.random_place",
    "world.width": "world.size.x",
    "world.eaten": "did you mean world.vars.eaten",
    "world.measure('energy', 1)": "update(world)",
    "world.free(me.pos.x)": "brackets of their own",
    "world.wall[1][2]": "world.wall[x, y]",
    "world.wall[0:2, 0:2].sum()": "world.surrounding",
    "round(me.pos / 2)": "round each part",
    "import enum; Mood = enum.Enum('Mood', 'CALM'); me.mood = Mood.CALM": "at the top",
    "me.home = None; me.home = me.pos": "keep a bool",
    "me.pos = me": "its .pos",
    "world.wall += 1": "world.wall[me.pos]",
    "me.energy += world.wall > 0": "world.wall[me.pos]",
    "me.neighbours().energy": "loop over it",
    "me.within(3).die()": "loop over it",
}
# A mistake, the words of its advice, and what a user then writes.
FOLLOWED = [
    ("me.pos.x += 1", "me.pos += (1, 0, 0)", None),
    ("me.heading.z = 2", "me.heading = Vec(me.heading.x, me.heading.y, 2)", None),
    ("me.pos[1] *= 2 + 1", "me.pos = (me.pos.x, me.pos.y * (2 + 1), me.pos.z)", None),
    ("me.move(1)", "me.pos += me.random_direction()", None),
    ("v = me.pos / 2; round(v)", "Vec(round(x) for x in v)", "v = me.pos / 2; me.pos = {}"),
    ("x = sqrt(me.id)", "from math import sqrt", "x = sqrt(me.id)\n{}"),
    ("x = pi", "from math import pi", "x = pi\n{}"),
    ("x = math.pi", "import math", "x = math.pi\n{}"),
    ("me.bleep('C4')", "sandbox.note('C4')", "me.bleep({})\nimport sandbox"),
    ("me.bleep(sandbox.note(60))", "import sandbox", "me.bleep(sandbox.note(60))\n{}"),
    ("me.bleep(note('C4'))", "from sandbox import note", "me.bleep(note('C4'))\n{}"),
    ("TOTAL += 1", "world.vars.total", "{} += 1"),
    ("energy -= 1", "me.energy", "{} -= 1"),
    ("x = random.randint(1, 2)", "me.randint(", "x = {}1, 2)"),
    ("c = me.spawn(); c.energy = 1", "by keyword", "me.spawn(energy=1)"),
    ("me.neighbours().die()", "me.choice(", "if me.neighbours(): {}me.neighbours()).die()"),
    (
        "me.pos = me.intended",
        "me.granted",
        "if {}: me.pos = me.intended\ndef sense(me, world): me.intend(me.pos)",
    ),
    ("me.pos = me", ".pos", "me.pos = me{}"),
    ("x = world.wall > 0", "world.wall[me.pos]", "x = {} > 0"),
    ("x = world.wall[0:2, 0:2]", "world.surrounding(me.pos)", "x = [world.wall[p] for p in {}]"),
    ("me.colour = (255, 0, 0)", "'#ff0000'", "me.colour = {}"),
    (
        "pass\ndef sense(me, world): me.claim(world.adjacent(me.pos))",
        "me.claim(*things)",
        "pass\ndef sense(me, world): things = world.adjacent(me.pos); {}",
    ),
]
NOTICES = {
    "me.die": "called with ()",
    "me.heading.turned(90)": "me.heading = me.heading.turned",
    "me.energy += me.chance(50)": "always true",
    "me.pos + me.heading": "thrown away",
    "me.energy == me.energy + 1": "write =",
    "if me.chance: me.die()": "me.chance is always true",
    "if me.energy and not me.neighbours: me.die()": "me.neighbours is always true",
    "me.x = 1": "set me.pos",
    "me.position = me.pos + me.heading": "set me.pos",
    "me.energy += me.granted": "me.intend()",
    "me.energy += me.won(me.pos)": "me.claim()",
    "return me.pos + me.heading": "nothing uses what act() returns",
}
SOUND = [
    "me.x = me.pos.x",
    "me.position = 1; me.pos += me.heading",
    "me.heading = me.heading.turned(90)",
    "me.energy += me.chance(1)",
    "if me.chance(0.5) and not me.neighbours(): me.energy += 1",
    "if me.energy is None: 1 / 0",
    "return me.die()",
    "return None",
    "me.energy += me.granted\ndef sense(me, world): me.intend(me.pos)",
]


@either_tier
@pytest.mark.parametrize("mistake", ERRORS)
def test_an_error_says_what_to_write(mistake, tier):
    error = failure(world_with(BUG.format(mistake), count=1, tier=tier))
    assert error.line == LINE
    assert ERRORS[mistake] in error.message


@pytest.mark.parametrize(("mistake", "words", "mended"), FOLLOWED)
def test_following_the_advice_gives_code_that_runs_compiled(mistake, words, mended):
    def world_of(line, tier):
        code = BUG.format(line) + "from sandbox import Vec"
        return world_with(code, count=2, size=[5, 5, 5], tier=tier)

    assert words in failure(world_of(mistake, "interpreted")).message
    world = world_of((mended or "{}").format(words), "compiled")
    world.step(2)
    assert (world.errors, world.notices) == ([], [])


def test_a_missing_variable_is_not_taken_for_a_module_of_that_name():
    assert "import" not in failure(world_with(BUG.format("me.energy = signal"), count=1)).message


@pytest.mark.parametrize("mistake", NOTICES)
def test_a_line_that_runs_to_no_purpose_gets_a_notice(mistake):
    world = world_with(BUG.format(mistake), count=1)
    world.step()
    [notice] = world.notices
    assert f"bug.py:{LINE}: " in notice
    assert NOTICES[mistake] in notice


@pytest.mark.parametrize("line", SOUND)
def test_a_sound_line_gets_none(line):
    world = world_with(BUG.format(line), count=1)
    world.step()
    assert world.notices == []


def test_arguments_in_each_others_places_are_refused():
    with pytest.raises(sandbox.BehaviourError, match=r"def act\(me, world\)"):
        world_with("def act(world, me): pass", count=1)


@pytest.mark.parametrize(
    "old, new, named",
    [
        ("me.age = 0", "me.age = 0; me.extra = 1", None),
        ("me.age = 0", "me.age = 1", "'age'"),
        ("TOP = 9", "TOP = 8", "'size', 'reach'"),
        ("half = 2", "half = 3", "'reach'"),
    ],
)
def test_an_edit_of_init_names_only_the_fields_that_it_would_change(old, new, named):
    code = """
        TOP = 9
        def init(me, world):
            me.age = 0
            me.size = me.randint(1, TOP)
            half = 2
            me.reach = me.size / half
    """
    world = world_with(code, count=3)
    save(world, code.replace(old, new))
    advice = [notice.partition("; ")[2] for notice in world.notices if "reinit" in notice]
    assert advice == ([f"world.reinit('bug', {named}) sets it again"] if named else [])
