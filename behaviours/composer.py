"""Leads a canon. It writes the tune as it sings, and the imitators come after it.

It prefers small steps, and notes that agree with what the imitators are about to sing, so the tune
makes harmony with its own past. Next time round it mostly keeps what it wrote.

To perform: set MEMORY to 1 to keep a tune you like, or to 0 for a new one. Change MODE. Raise
RESTS. Set CLASH to 1, and hear it stop listening.
"""

from imitator import row_of_note

from sandbox import scale

ROOT = 57  # 45..69
MODE = "dorian"  # major | minor | dorian | lydian | mixolydian
MEMORY = 0.8  # 0..1
RESTS = 0.45  # the share of off beats that are left empty, 0..1
CLASH = 0.002  # how willingly it sings a second or a seventh, 0.001..1
BY_STEP = (0.3, 4.0, 2.0, 0.6, 0.4)  # its liking for each size of step


def liking(me, world, row):
    step = abs(row - me.pos.y)
    weight = BY_STEP[step] if step < len(BY_STEP) else 0.001
    for other in world.agents():
        theirs = row_of_note(world, other.pos.x + 1)
        if abs(row - (other.pos.y if theirs < 0 else theirs)) % 7 in (1, 6):
            weight *= CLASH
    if (me.pos.x + 1) % 8 == 0 and (world.size.y - 1 - row) % 7 in (0, 2, 4):
        weight *= 8  # each bar begins on the home chord
    return weight


def init(me, world):
    me.shape = "circle"


def act(me, world):
    x = me.pos.x + 1
    row = row_of_note(world, x)
    if world.tick < world.size.x or not me.chance(MEMORY):
        if row >= 0:
            world.score[x, row] = 0
        row = -1
        if x % 4 == 0 or not me.chance(RESTS if x % 2 else RESTS / 3):
            rows = range(world.size.y)
            row = me.choice(rows, weights=[liking(me, world, each) for each in rows])
            world.score[x, row] = 1
    me.pos = (x, me.pos.y if row < 0 else row)
    if row >= 0:
        me.bleep(scale(world.size.y - 1 - row, MODE, root=ROOT), amp=0.35, length=0.5, pan=0)


def setup(world):
    update(world)


def update(world):
    world.vars.mode, world.vars.root = MODE, ROOT
