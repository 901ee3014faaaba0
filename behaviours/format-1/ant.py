"""Looks for food, and lays a scent as it carries some home. Others follow the scent outwards.

While it runs, set SCENT to 0: the trails fade, and deliveries slow down.
"""

import numpy as np

from sandbox import scale

SCENT = 1.0  # laid in each tick
FAINT = 0.01  # the least that it can smell
WIGGLE = 15.0  # degrees
PILES = ((0.72, 0.7), (0.22, 0.8), (0.1, 0.2))  # as shares of the width and height


def init(me, world):
    me.pos = world.size / 2
    me.heading = me.random_direction()
    me.carrying = False
    me.colour = "silver"


def sense(me, world):
    if not me.carrying and world.food[me.pos] > 0:
        me.claim(me.pos)


def act(me, world):
    home = me.offset(world.size / 2)
    if me.won(me.pos):
        world.food[me.pos] -= 1
        me.carrying = True
    elif me.carrying and home.length < 2:
        world.vars.delivered += 1
        me.carrying = False
        me.heading = -me.heading
        me.bleep(scale(me.id % 10, "pentatonic"), amp=0.2)
    elif me.carrying:
        world.scent[me.pos] += SCENT
        me.heading = home.unit()
    else:
        ways = [me.heading.turned(angle) for angle in (0, -45, 45)]
        best = max(ways, key=lambda way: world.scent[me.pos + way * 2])
        if world.scent[me.pos + best * 2] > FAINT:
            me.heading = best if best.dot(home) < 0 else -best
    me.heading = me.heading.turned(me.uniform(-WIGGLE, WIGGLE))
    if world.wall[me.pos + me.heading]:
        me.heading = -me.heading
    me.pos += me.heading
    me.colour = "lime" if me.carrying else "silver"


def setup(world):
    x, y = np.indices(world.size)
    for across, down in PILES:
        world.food[np.hypot(x - across * world.size.x, y - down * world.size.y) < 2] = 40
    world.vars.delivered = 0
    update(world)


def update(world):
    world.measure("food", world.food.sum())
    world.measure("delivered", world.vars.delivered)
