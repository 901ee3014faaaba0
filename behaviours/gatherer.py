"""Epstein and Axtell's Sugarscape: each in turn goes to the most sugar it can see, and takes it.

Some are born to see further or burn less. Most stay poor (blue), and a few grow rich (white).
While it runs, set POPULATION to 0 and LIFESPAN to 9999: how many can the hills feed?
"""

import numpy as np

from sandbox import Vec, one_at_a_time

VISION = 6  # each is born with from 1 up to this, 1..15
METABOLISM = 4  # likewise: the sugar it burns in a tick, 1..10
LIFESPAN = 100  # ticks, at most
POPULATION = 250  # newcomers keep it up to this
GROWBACK = 1  # sugar a tick in each cell
HILLS = ((0.3, 0.65), (0.7, 0.35))  # as shares of the width and height
WAYS = (Vec(1, 0), Vec(0, 1), Vec(-1, 0), Vec(0, -1))


def shade(wealth):
    return "white" if wealth > 100 else "turquoise" if wealth > 50 else "dodgerblue"


def init(me, world):
    me.vision = me.randint(1, VISION)
    me.metabolism = me.randint(1, METABOLISM)
    me.wealth = me.randint(5, 25)
    me.age = 0
    me.frailty = me.uniform(0, 0.4)  # the share of LIFESPAN that it will not see
    me.colour = shade(me.wealth)
    me.shape = "circle"


@one_at_a_time
def act(me, world):
    best = me.pos
    for distance in range(1, me.vision + 1):  # the nearest wins a tie
        for way in me.shuffled(WAYS):
            place = me.pos + way * distance
            if world.sugar[place] > world.sugar[best] and world.free(place):
                best = place
    me.pos = best
    me.wealth += world.sugar[best] - me.metabolism
    world.sugar[best] = 0
    me.age += 1
    me.colour = shade(me.wealth)
    if me.wealth <= 0 or me.age >= LIFESPAN * (1 - me.frailty):
        me.die()


def capacity(world):
    """Terraces, from 4 at the top of each hill down to 0."""
    x, y = np.indices(world.size)
    width, height = world.size
    away = np.min([np.hypot(x - across * width, y - down * height) for across, down in HILLS], 0)
    return np.maximum(4 - away // (height / 6), 0).astype(int)


def setup(world):
    world.sugar = capacity(world)
    measure(world)


def update(world):
    world.sugar = np.minimum(world.sugar + GROWBACK, capacity(world))
    if world.count("gatherer") < POPULATION:
        world.add("gatherer", count=POPULATION - world.count("gatherer"))
    measure(world)


def measure(world):
    wealth = np.sort(world.agents("gatherer").wealth)
    if len(wealth):
        shares = wealth.cumsum() / wealth.sum()  # held by the poorest one, two, three and so on
        world.measure("gini", 1 - (2 * shares.sum() - 1) / len(wealth))
        world.measure("vision", world.agents("gatherer").vision.mean(), plot="traits")
        world.measure("metabolism", world.agents("gatherer").metabolism.mean(), plot="traits")
        world.histogram("wealth", wealth, colour="turquoise")
