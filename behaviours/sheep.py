"""Wanders, grazes and breeds. While it runs, raise BREED to 0.15: it is the wolves who gain."""

MEAL = 5.0
BREED = 0.06  # the chance in each tick


def init(me, world):
    me.energy = me.uniform(1, 2 * MEAL)
    me.colour = "white"
    me.shape = "circle"


def sense(me, world):
    me.grass = world.at(me.pos, "grass")
    if me.grass and me.grass.wait == 0:
        me.claim(me.grass)


def act(me, world):
    me.energy += MEAL - 1 if me.won(me.grass) else -1
    me.pos += me.random_direction()
    if me.claimed_by or me.energy < 0:
        me.die()
    elif me.chance(BREED):
        me.energy /= 2
        me.spawn()
