"""Grows back some time after it is eaten. While it runs, halve REGROWTH for boom and bust."""

REGROWTH = 20  # ticks


def init(me, world):
    me.wait = 0 if me.chance(0.5) else me.randint(1, REGROWTH)
    me.colour = None if me.wait else "#1d4d2b"


def act(me, world):
    me.wait = REGROWTH if me.claimed_by else max(me.wait - 1, 0)
    me.colour = None if me.wait else "#1d4d2b"


def setup(world):
    update(world)


def update(world):
    world.measure("grown grass", (world.agents("grass").wait == 0).sum())
