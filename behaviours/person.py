"""An epidemic: people catch it from those nearby, recover, and in time lose their immunity.

It comes in waves. While it runs, set SPEED to 0 for a lockdown.
"""

from sandbox import button

SPEED = 0.5  # 0..2
RANGE = 2.0
CATCH = 0.08  # chances in each tick; this one is for each infected person in range
RECOVER = 0.02
WANE = 0.003
FIRST_CASES = 5
COLOURS = {"susceptible": "deepskyblue", "infected": "tomato", "recovered": "#626b80"}


def init(me, world):
    me.state = "infected" if me.id < FIRST_CASES else "susceptible"
    me.heading = me.random_direction()
    me.shape, me.size = "circle", 1.4
    me.colour = COLOURS[me.state]


def act(me, world):
    if me.state == "susceptible":
        for other in me.within(RANGE, me.kind):
            if other.state == "infected" and me.chance(CATCH):
                me.state = "infected"
                me.log("infection", source=other)
                break
    elif me.state == "infected" and me.chance(RECOVER):
        me.state = "recovered"
    elif me.state == "recovered" and me.chance(WANE):
        me.state = "susceptible"
    me.colour = COLOURS[me.state]
    me.heading = me.heading.turned(me.uniform(-20, 20))
    me.pos += me.heading * SPEED


def setup(world):
    update(world)


def update(world):
    states = world.agents("person").state
    for state in COLOURS:
        world.measure(state, (states == state).sum(), plot="people", colour=COLOURS[state])


@button
def outbreak(world):
    world.agents("person")[:FIRST_CASES].state = "infected"
