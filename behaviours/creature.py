"""Wanders with its herd, burns energy, eats, and splits in two. Each herd has a colour.

While it runs, set PULL to 0 and the herds dissolve. The food comes from rain.py.
"""

import herds

SECONDS = 1 / 30  # in a tick
ENERGY = 10.0  # at the start
BURN = 4.0  # a second
SPEED = 18.0
REACH = 2.0
MEAL = 8.0
THRESHOLD = 24.0
TRIPLETS = 0.0  # the chance of three children instead of two, 0..1
PULL = 0.15
TURN = 0.3  # radians, 0..3
LARGEST_HERD = 400


def init(me, world):
    me.energy = ENERGY
    me.shape = "arrow"
    herds.join(me, world)
    me.colour = me.herd * 0.618 % 1


def act(me, world):
    if me.claimed_by:  # by a hunter, should you add one
        me.die()
        return
    me.meal = me.nearest("food", REACH)
    if me.meal:
        me.energy += MEAL
        me.meal.die()
        me.log("meal", food=me.meal)
    if me.energy <= BURN * SECONDS:
        me.log("starved", time=me.energy / BURN)
        me.die()
        return
    me.energy -= BURN * SECONDS
    me.colour = me.herd * 0.618 % 1
    herds.steer(me, world, PULL, TURN)
    me.pos += me.heading * SPEED * SECONDS
    if me.energy >= THRESHOLD:
        children = 3 if me.chance(TRIPLETS) else 2
        for _ in range(children):
            me.spawn(energy=me.energy / children, heading=me.random_direction())
        me.die()


def setup(world):
    update(world)


def update(world):
    if world.count("creature"):
        herds.regroup(world.agents("creature"), LARGEST_HERD)
    world.measure("creatures", world.count("creature"))
    world.measure("food", world.count("food"))
