"""Food for the robot. While it runs, take out `me.die()` and it is never used up."""


def init(me, world):
    me.colour = "#85734f"
    me.glyph = "·"


def act(me, world):
    if me.claimed_by:
        me.bleep(330, amp=0.2, length=0.05)
        me.die()


def setup(world):
    update(world)


def update(world):
    world.measure("food", world.count("food"))
