"""Chases the nearest creature, and rests after a kill. It breeds only with no rival near.

While it runs, set SIGHT to 0: the hunters starve, and speed stops paying.
"""

SECONDS = 1 / 30  # in a tick
SPEED = 16.0
SIGHT = 8.0
REACH = 1.0
BURN = 3.0  # a second
MEAL = 10.0
THRESHOLD = 40.0
REST = 45  # ticks
TERRITORY = 16.0


def init(me, world):
    me.energy = THRESHOLD / 2
    me.heading = me.random_direction()
    me.resting = 0
    me.colour = "red"


def sense(me, world):
    me.prey = None if me.resting else me.nearest("creature", SIGHT)
    if me.prey and me.distance(me.prey) <= REACH:
        me.claim(me.prey, priority=1)


def act(me, world):
    if me.won(me.prey):
        me.prey.die()
        me.energy = min(me.energy + MEAL, THRESHOLD)
        me.resting = REST
        me.log("kill", prey=me.prey)
        me.bleep(110, amp=0.2, wave="triangle")
    elif me.resting:
        me.resting -= 1
    else:
        if me.prey:
            me.heading = me.offset(me.prey).unit()
        me.pos += me.heading * SPEED * SECONDS
    if me.energy >= THRESHOLD and not me.nearest("hunter", TERRITORY):
        me.energy /= 2
        me.spawn(heading=me.random_direction(), resting=0)
    me.energy -= BURN * SECONDS
    if me.energy <= 0:
        me.die()


def setup(world):
    update(world)


def update(world):
    world.measure("hunters", world.count("hunter"))
