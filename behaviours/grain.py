"""Sand on a ringing plate. Grains are kicked where it moves, and settle where it is still.

While it runs, change M or N: the figure bursts and another forms. Or set CYCLE to 300.
"""

from math import cos, pi

from sandbox import Vec, button

M = 2  # 0..9
N = 3  # 0..9
KICK = 0.05
CYCLE = 0  # ticks between changes of mode, or 0 for none; 0..600
MODES = ((1, 2), (2, 3), (3, 4), (3, 5))


def amplitude(x, y):
    return abs(cos(M * pi * x) * cos(N * pi * y) - cos(N * pi * x) * cos(M * pi * y))


def reflected(x):
    return 2 - x if x > 1 else abs(x)


def init(me, world):
    x, y = me.pos / world.size
    me.amp = amplitude(x, y)
    me.colour = (x + y) / 2  # by where it began


def act(me, world):
    x, y = me.pos / world.size
    me.amp = amplitude(x, y)
    if me.amp > 0:
        x += me.uniform(-KICK, KICK) * me.amp
        y += me.uniform(-KICK, KICK) * me.amp
        me.pos = Vec(reflected(x), reflected(y)) * world.size


def setup(world):
    update(world)


def update(world):
    world.measure("agitation", world.agents("grain").amp.sum() / max(world.count("grain"), 1))
    if CYCLE and world.tick % CYCLE == 0:
        plate = world.params("grain")
        plate.M, plate.N = MODES[world.tick // CYCLE % len(MODES)]


@button
def scatter(world):
    grains = world.agents("grain")
    grains.pos = world.rng.random((len(grains), 2)) * world.size
