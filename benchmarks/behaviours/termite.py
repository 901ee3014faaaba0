"""Picks up a chip, finds another, and drops it nearby. Two at one chip clash."""


def setup(world):
    world.chip[:] = world.rng.random(world.size) < 0.2


def init(me, world):
    me.heading = me.random_direction()
    me.task = "search"


def act(me, world):
    here = world.chip[me.pos]
    if me.task == "search" and here:
        world.chip[me.pos] = False
        me.task = "pile"
        me.pos += me.heading * 20
    elif me.task == "pile" and here:
        me.task = "drop"
    elif me.task == "drop" and not here:
        world.chip[me.pos] = True
        me.task = "search"
        me.pos += me.random_direction() * 20
    me.heading = me.heading.turned(me.uniform(-50, 50))
    me.pos += me.heading
