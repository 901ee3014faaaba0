"""The Ising model by the Metropolis rule, as in mesa_models.py."""

import math

from sandbox import one_at_a_time

TEMPERATURE = 2.0


def init(me, world):
    me.spin = me.choice([-1, 1])


@one_at_a_time
def act(me, world):
    gain = 2 * me.spin * sum(world.at(p).spin for p in world.adjacent(me.pos))
    if gain <= 0 or me.chance(math.exp(-gain / TEMPERATURE)):
        me.spin = -me.spin
    me.colour = "white" if me.spin > 0 else "blue"


def update(world):
    world.measure("magnetisation", abs(world.agents("spin").spin.mean()))
