"""Creatures steered by a small neural net, whose weights are inherited with mutation."""

import numpy as np

MUTATION = 0.1


def init(me, world):
    me.w1 = np.random.randn(4, 4)
    me.w2 = np.random.randn(2, 4)
    me.heading = me.random_direction()
    me.energy = 10.0


def act(me, world):
    x = np.array([world.plants[me.pos + me.heading.turned(a) * 2] for a in (-45, 0, 45)] + [1])
    turn, speed = np.tanh(me.w2 @ np.tanh(me.w1 @ x))
    me.heading = me.heading.turned(45 * turn)
    me.pos += me.heading * (speed + 1) / 2
    me.energy += world.plants[me.pos] - 0.25
    world.plants[me.pos] = 0
    if me.energy > 20:
        me.energy /= 2
        me.spawn(
            w1=me.w1 + MUTATION * np.random.randn(4, 4), w2=me.w2 + MUTATION * np.random.randn(2, 4)
        )
    elif me.energy <= 0:
        me.die()


def update(world):
    world.plants[:] = np.minimum(world.plants + 0.02, 1)
