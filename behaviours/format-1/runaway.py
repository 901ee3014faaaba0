"""Runs straight ahead. When something blocks the way, it bleeps and turns.

Each has its own pitch and colour. While it runs, set TURN to 180: they flee straight back.
"""

TURN = 90
SPEEDS = (1, 1)  # the slowest and the fastest; they differ in a continuous world


def init(me, world):
    me.heading = me.random_direction()
    if SPEEDS != (1, 1):
        me.heading *= me.uniform(*SPEEDS)
    me.freq = me.uniform(200, 2000)
    me.colour = (me.freq - 200) / 1800


def sense(me, world):
    me.intend(me.pos + me.heading)


def act(me, world):
    if me.granted:
        me.pos = me.intended
    else:
        me.bleep(me.freq)
        me.heading = me.heading.turned(TURN)
