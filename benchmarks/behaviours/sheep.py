"""The sheep of wolf-sheep, as in mesa_models.py. `grown` is the tick when a cell has grass."""


def init(me, world):
    me.energy = me.uniform(1, 8)


def sense(me, world):
    if world.grown[me.pos] <= world.tick:
        me.claim(me.pos)


def act(me, world):
    me.energy -= 1
    if me.won(me.pos):
        me.energy += 4
        world.grown[me.pos] = world.tick + 30
    if me.energy < 0 or me.claimed_by:
        me.die()
        return
    if me.chance(0.04):
        me.energy /= 2
        me.spawn()
    me.pos += me.random_direction()
