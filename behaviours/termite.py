"""Picks up a wood chip, carries it until it meets another, and drops it there. Piles grow.

No termite has a plan, and no chip is lost. While it runs, set LEAP to 0 and the piles fray.
"""

CHIPS = 0.2  # the share of cells that start with one
WIGGLE = 50.0  # degrees, 0..180
LEAP = 10.0  # how far it goes to get clear of a pile


def init(me, world):
    me.heading = me.random_direction()
    me.task = "find a chip"
    me.colour = "white"
    me.shape, me.size = "arrow", 1.4


def act(me, world):
    chip = world.chip[me.pos]
    if me.task == "find a chip" and chip:
        world.chip[me.pos] = False
        me.task = "find a pile"
        me.pos += me.heading * LEAP
    elif me.task == "find a pile" and chip:
        me.task = "find a space"
    elif me.task == "find a space" and not chip:
        world.chip[me.pos] = True
        me.task = "find a chip"
        me.pos += me.heading * LEAP
    me.heading = me.heading.turned(me.uniform(-WIGGLE, WIGGLE))
    me.pos += me.heading
    me.colour = "white" if me.task == "find a chip" else "deepskyblue"


def setup(world):
    world.chip = world.rng.random(world.size) < CHIPS
    update(world)


def update(world):
    carried = (world.agents("termite").task != "find a chip").sum()
    world.measure("chips", world.chip.sum() + carried, plot="wood", colour="peru")
    world.measure("side by side", (world.chip[1:] & world.chip[:-1]).sum(), plot="wood")
