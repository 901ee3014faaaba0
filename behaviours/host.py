"""A virus on a network: hosts catch it along their links, recover, and sometimes become resistant.

It dies out once the resistant (grey) cut the network apart. While it runs, set RESIST to 0 and it
stays for ever.
"""

DEGREE = 6  # links to a host, on average
OUTBREAK = 6
SPREAD = 0.025  # chances in each tick; this one is for each link to an infected host
RECOVER = 0.05
RESIST = 0.05  # on recovering, 0..1
COLOURS = {"susceptible": "deepskyblue", "infected": "tomato", "resistant": "#626b80"}


def init(me, world):
    me.state = "infected" if me.id < OUTBREAK else "susceptible"
    me.colour = COLOURS[me.state]
    me.shape, me.size = "circle", 1.8


def setup(world):
    if len(world.links()) == 0:  # or else the preset has a network of its own
        for host in world.agents("host"):
            link_to_nearest(host, DEGREE // 2, world)
    update(world)


def link_to_nearest(host, count, world):
    reach, strangers = 1, []
    while len(strangers) < count and reach < 2 * world.size.length:
        reach *= 2
        linked = host.linked()
        strangers = [other for other in host.within(reach, "host") if other not in linked]
    for other in sorted(strangers, key=host.distance)[:count]:
        host.link(other)


def act(me, world):
    if me.state == "susceptible":
        for other in me.linked():
            if other.state == "infected" and me.chance(SPREAD):
                me.state = "infected"
    elif me.state == "infected" and me.chance(RECOVER):
        me.state = "susceptible"
        if me.chance(RESIST):
            me.state = "resistant"
            for other in me.linked():
                me.link_to(other).colour = "#2c3145"
    me.colour = COLOURS[me.state]


def update(world):
    states = world.agents("host").state
    for state in COLOURS:
        world.measure(state, (states == state).sum(), plot="hosts", colour=COLOURS[state])
    if not (states == "infected").any():
        world.stop("nobody is infected")
