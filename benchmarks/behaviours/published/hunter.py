"""The wolves of the published wolf-sheep."""

FERTILITY = 0.1


def init(me, world):
    me.energy = me.uniform(1, 26)
    me.quarry = None


def sense(me, world):
    me.quarry = world.at(me.pos, "grazer")
    if me.quarry is not None:
        me.claim(me.quarry)


def act(me, world):
    me.energy += 12 if me.won(me.quarry) else -1
    if me.energy < 0:
        me.die()
    else:
        me.pos += me.random_direction()
        if me.chance(FERTILITY):
            me.energy *= 0.5
            me.spawn()
