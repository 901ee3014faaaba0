"""The wolves of wolf-sheep, as in mesa_models.py."""


def init(me, world):
    me.energy = me.uniform(1, 40)


def sense(me, world):
    me.claim(world.at(me.pos, "sheep"))


def act(me, world):
    me.energy -= 1
    if me.won(world.at(me.pos, "sheep")):
        me.energy += 20
    if me.energy < 0:
        me.die()
        return
    if me.chance(0.05):
        me.energy /= 2
        me.spawn()
    me.pos += me.random_direction()
