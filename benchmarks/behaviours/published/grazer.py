"""The sheep of the published wolf-sheep. A cell has grass once the tick reaches its `ripe`."""

FERTILITY = 0.2
FALLOW = 20


def init(me, world):
    me.energy = me.uniform(1, 10)


def sense(me, world):
    if world.tick >= world.ripe[me.pos]:
        me.claim(me.pos)


def act(me, world):
    if me.won(me.pos):
        world.ripe[me.pos] = world.tick + 1 + FALLOW
        me.energy += 5
    me.energy -= 1
    if me.claimed_by or me.energy < 0:
        me.die()
    else:
        me.pos += me.random_direction()
        if me.chance(FERTILITY):
            me.energy *= 0.5
            me.spawn()
