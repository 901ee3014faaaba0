"""Schelling's segregation, as in mesa_models.py."""


def init(me, world):
    me.group = me.randint(0, 1)
    me.happy = True


def sense(me, world):
    alike = sum(other.group == me.group for other in me.neighbours())
    me.happy = alike >= 3
    if not me.happy:
        me.intend(me.random_place())


def act(me, world):
    if me.granted:
        me.pos = me.intended
