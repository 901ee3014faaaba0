"""A gas between a floor and a ceiling. Colour shows speed, from violet up to red.

All start at one speed. Collisions keep the energy, and spread the speeds as Maxwell said.
While it runs, set GRAVITY to 0.01 and the gas settles into an atmosphere.
"""

import numpy as np

from sandbox import Vec

DIAMETER = 1.0  # 0..3
SPEED = 0.25  # at the start
GRAVITY = 0.0  # 0..0.02


def init(me, world):
    me.velocity = me.random_direction() * SPEED
    me.colour = 0.5
    me.shape, me.size = "circle", DIAMETER


def act(me, world):
    for other in me.within(DIAMETER, me.kind):
        line = me.offset(other).unit()
        closing = line.dot(me.velocity - other.velocity)
        if closing > 0:
            me.velocity -= line * closing
            other.velocity += line * closing
    if world.wall[me.pos + Vec(me.velocity.x, 0)]:
        me.velocity *= Vec(-1, 1)
    elif world.wall[me.pos + me.velocity]:
        me.velocity *= Vec(1, -1)
    else:
        me.velocity += Vec(0, GRAVITY)
    me.pos += me.velocity
    me.colour = me.velocity.length / (2 * SPEED)
    me.size = DIAMETER


def setup(world):
    update(world)


def update(world):
    if world.count("molecule"):
        speeds = np.linalg.norm(world.agents("molecule").velocity, axis=1)
        world.measure("energy", (speeds**2).sum() / 2)
        world.measure("mean speed", speeds.mean(), plot="speed")
        world.measure("top speed", speeds.max(), plot="speed")
        world.histogram("speeds", speeds)
