"""A small world that has one of everything that must be kept."""

from pathlib import Path

import sandbox

BUG = """\
from habits import appetite

STEP = 1.0
MOODS = ("calm", "cross")


def init(me, world):
    me.energy = me.uniform(2, 6)
    me.heading = me.random_direction()
    me.mood = "calm"
    me.age = 0
    me.fed = False
    me.friend = None


def sense(me, world):
    me.intend(me.pos + me.heading)


def act(me, world):
    me.age += 1
    me.energy += STEP * 0.5 - appetite(me.age)
    me.fed = me.chance(0.5)
    me.mood = me.choice(MOODS)
    me.colour = "red" if me.fed else 0.5
    me.friend = me.nearest("bug")
    world.scent[me.pos] += 1.0
    if me.granted:
        me.pos = me.intended
    else:
        me.heading = me.random_direction()
    if me.chance(0.04):
        me.spawn()
    if me.chance(0.04) and world.count("bug") > 4:
        me.die()


def setup(world):
    world.vars.seen = 0


def update(world):
    world.vars.seen += world.count("bug")
    world.measure("scent", world.scent.sum())
"""

PRESET = """\
# A garden.
size = [12, 9]  # small

[kinds.bug]
count = 8  # few

[layers.scent]
diffuse = 0.1
decay = 0.05

[worlds.den]
preset = "den"
at = [1, 1]
"""

DEN = """\
size = [6]

[kinds.mouse]
count = 2
"""

MOUSE = """\
def init(me, world):
    me.diary = {"been": [], "met": set()}


def act(me, world):
    me.pos = me.pos + me.random_direction()
    me.diary = {"been": me.diary["been"][-2:] + [(me.pos, me.random())], "met": {me.id}}
"""


def plant():
    for name, text in {
        "bug.py": BUG,
        "habits.py": "def appetite(age):\n    return 0.01 * age\n",
        "mouse.py": MOUSE,
        "den.toml": DEN,
        "garden.toml": PRESET,
    }.items():
        Path(name).write_text(text)


def garden(seed=1, tier="interpreted"):
    plant()
    return sandbox.load("garden.toml", seed=seed, tier=tier)


def rewrite(world, old, new):
    assert old in BUG
    Path("bug.py").write_text(BUG.replace(old, new))
    world.reload()


def digests(world, ticks):
    """The digest now and after each of so many ticks."""
    found = [world.digest()]
    for _ in range(ticks):
        world.step()
        found.append(world.digest())
    return found


def check_snapshot_rewind_and_reset(world, unbroken, tier):
    """Each gives the run of `unbroken`, a world made alike. The snapshot opens in this tier."""
    expected = digests(unbroken, 8)
    world.step(4)
    world.save("kept.npz")
    assert digests(sandbox.load("kept.npz", tier=tier), 4) == expected[4:]
    assert digests(world, 4) == expected[4:]
    world.rewind(5)
    assert digests(world, 5) == expected[3:]
    world.reset()
    assert digests(world, 8) == expected
    assert world.notices == []
