"""Stores energy, and grows back when it is eaten. The brighter, the more it holds.

While it runs, double GROWTH and the bugs double too.
"""

GROWTH = 0.02  # energy a tick
FULL = 3.0
GREENS = ("#14281c", "#1b4527", "#246b33", "#35983f")


def init(me, world):
    me.energy = me.uniform(0, FULL)
    me.colour = GREENS[1]


def act(me, world):
    me.energy = min(me.energy + GROWTH, FULL)
    me.colour = GREENS[round(3 * max(me.energy, 0) / FULL)]


def setup(world):
    update(world)


def update(world):
    world.measure("moss energy", world.agents("moss").energy.sum(), colour=GREENS[3])
