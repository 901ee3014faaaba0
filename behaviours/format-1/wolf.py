"""Wanders, and eats a sheep that it meets. Its numbers rise and fall behind the sheep's.

While it runs, set MEAL to 5: the wolves die out, and only the grass holds the sheep back.
"""

MEAL = 14.0
BREED = 0.05  # the chance in each tick


def init(me, world):
    me.energy = me.uniform(1, 2 * MEAL)
    me.colour = "red"


def sense(me, world):
    me.prey = world.at(me.pos, "sheep")
    if me.prey:
        me.claim(me.prey)


def act(me, world):
    me.energy += MEAL - 1 if me.won(me.prey) else -1
    me.pos += me.random_direction()
    if me.energy < 0:
        me.die()
    elif me.chance(BREED):
        me.energy /= 2
        me.spawn()
