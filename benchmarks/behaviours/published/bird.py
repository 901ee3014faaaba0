"""The published flocking."""

RANGE = 5.0


def init(me, world):
    me.velocity = world.zero + (me.uniform(-1, 1), me.uniform(-1, 1))


def act(me, world):
    seen, together, apart, along = 0, world.zero, world.zero, world.zero
    for bird in me.within(RANGE):
        way = me.offset(bird)
        seen += 1
        together += way
        along += bird.velocity
        if way.length < 1:
            apart -= way
    if seen:
        me.velocity += (0.03 * together + 0.015 * apart + 0.05 * along) / seen
    me.velocity = me.velocity.unit()
    me.pos += me.velocity
