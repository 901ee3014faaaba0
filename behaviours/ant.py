"""Looks for food, and lays a scent as it carries some home. Others follow the scent outwards.

While it runs, set SCENT to 0: the trails fade, and deliveries slow down.
"""

import numpy as np

from sandbox import scale

SCENT = 1.0  # laid in each tick
FAINT = 0.01  # the least that it can smell
WIGGLE = 15.0  # degrees, 0..90
PILES = ((0.72, 0.7), (0.22, 0.8), (0.1, 0.2))  # as shares of the width and height


def init(me, world):
    me.pos = world.size / 2
    me.heading = me.random_direction()
    me.carrying = False
    me.colour = "silver"
    me.shape, me.size = "arrow", 1.2


def act(me, world):
    home = me.offset(world.size / 2)
    if not me.carrying and world.food[me.pos] > 0:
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
    me.colour = "gold" if me.carrying else "silver"


def setup(world):
    x, y = np.indices(world.size)
    for across, down in PILES:
        world.food[np.hypot(x - across * world.size.x, y - down * world.size.y) < 2] = 40
    world.add_layer("home", initial=False, colour="indianred")
    world.home = np.hypot(x + 0.5 - world.size.x / 2, y + 0.5 - world.size.y / 2) < 2
    world.vars.delivered = 0
    update(world)


def update(world):
    world.measure("food", world.food.sum(), plot="food", colour="gold")
    world.measure("delivered", world.vars.delivered, plot="food", colour="indianred")
