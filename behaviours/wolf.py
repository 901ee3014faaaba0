"""Wanders, and eats a sheep that it meets. Its numbers rise and fall behind the sheep's.

While it runs, set MEAL to 5: the wolves die out, and only the grass holds the sheep back.
"""

MEAL = 14.0
BREED = 0.05  # the chance in each tick


def init(me, world):
    me.energy = me.uniform(1, 2 * MEAL)
    me.colour = "tomato"
    me.shape, me.size = "triangle", 1.3


def act(me, world):
    me.prey = world.at(me.pos, "sheep")
    if me.prey:
        me.prey.die()
        me.energy += MEAL
    me.energy -= 1
    me.pos += me.random_direction()
    if me.energy < 0:
        me.die()
    elif me.chance(BREED):
        me.energy /= 2
        me.spawn()
