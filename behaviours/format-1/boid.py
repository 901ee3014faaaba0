"""Flocking: steer towards those in sight, away from the nearest, and the way they are going.

Colour shows heading. While it runs, set MATCH to 0 and the flocks become swarms.
"""

import math

SIGHT = 10.0
CROWDED = 2.0
COHERE = 0.03
SEPARATE = 0.015
MATCH = 0.05


def init(me, world):
    me.heading = me.random_direction()


def act(me, world):
    flock = me.within(SIGHT)
    steer = world.zero
    for other in flock:
        towards = me.offset(other)
        steer += towards * COHERE + other.heading * MATCH
        if towards.length < CROWDED:
            steer -= towards * SEPARATE
    me.heading = (me.heading + steer / max(len(flock), 1)).unit()
    me.pos += me.heading
    me.colour = math.atan2(me.heading.y, me.heading.x) / math.tau % 1


def setup(world):
    update(world)


def update(world):
    headings = world.agents("boid").heading
    world.measure("alignment", math.hypot(*headings.mean(axis=0)) if len(headings) else 0)
