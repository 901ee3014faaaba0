"""The published Schelling. One that loses the lottery for a cell asks again in the next tick."""

REACH = 1
ENOUGH = 3


def init(me, world):
    me.side = me.id % 2


def sense(me, world):
    alike = [other for other in me.neighbours(area=REACH) if other.side == me.side]
    if len(alike) < ENOUGH:
        me.intend(me.random_place())


def act(me, world):
    if me.granted:
        me.pos = me.intended
