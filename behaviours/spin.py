"""The Ising magnet: a spin tends to agree with the four beside it, and heat flips it at random.

Below a TEMPERATURE of 2.27, one side takes over. While it runs, set that to 3 and the order melts.
Then take away `@one_at_a_time`: spins that all flip at once end as a chessboard.
"""

import math

from sandbox import button, one_at_a_time

TEMPERATURE = 2.0  # 0..5
FIELD = 0.0  # a pull from outside, -1..1


def init(me, world):
    me.spin = me.choice([1, -1])
    me.colour = "#ffb347" if me.spin > 0 else "#1a4f8f"


@one_at_a_time
def act(me, world):
    around = sum(world.at(place).spin for place in world.adjacent(me.pos))
    cost = 2 * me.spin * (around + FIELD)
    if cost <= 0 or (TEMPERATURE > 0 and me.chance(math.exp(-cost / TEMPERATURE))):
        me.spin = -me.spin
    me.colour = "#ffb347" if me.spin > 0 else "#1a4f8f"


def setup(world):
    update(world)


def update(world):
    world.measure("magnetisation", world.agents("spin").spin.mean())


@button
def scramble(world):
    spins = world.agents("spin")
    spins.spin = world.rng.choice([1, -1], len(spins))
