"""A forager that learns the way to food with a Q-table of its own."""

from collections import defaultdict

from sandbox import Vec

MOVES = [Vec(1, 0), Vec(-1, 0), Vec(0, 1), Vec(0, -1)]
ALPHA = 0.5
GAMMA = 0.9
EPSILON = 0.1


def setup(world):
    world.reward[7, 7] = 1


def init(me, world):
    me.q = defaultdict(float)
    me.meals = 0


def act(me, world):
    s = me.pos
    if me.chance(EPSILON):
        a = me.randint(0, 3)
    else:
        a = max(range(4), key=lambda a: (me.q[s, a], me.random()))
    me.pos = s2 = world.wrap(s + MOVES[a])
    r = world.reward[s2]
    me.q[s, a] += ALPHA * (r + GAMMA * max(me.q[s2, b] for b in range(4)) - me.q[s, a])
    if r:
        me.meals += 1
        me.pos = me.random_place()
