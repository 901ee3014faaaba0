"""Pools its money with anyone at all and splits it at random, as in mesa_models.py."""


def init(me, world):
    me.money = 100.0


def act(me, world):
    other = me.choice(world.agents("trader"))
    pot = me.money + other.money
    share = me.random()
    me.money = pot * share
    other.money = pot * (1 - share)


def update(world):
    world.measure("total", world.agents("trader").money.sum())
