"""Digs a corridor, by a shortest way, from one room to another.

The moles set out when the rooms have stopped growing. Before then, change `min` to `max` for a
dungeon of long corridors.
"""


def init(me, world):
    me.colour = "white"


def act(me, world):
    world.corridor[me.pos] = True
    path = world.path(me.pos, me.goal)
    if path and len(path) > 1:
        me.pos = path[1]
    else:
        me.bleep(220, length=0.3)
        me.die()


def set_out(world):
    """Join the rooms one by one, each time by the shortest corridor to a room not yet joined."""
    firsts = [tile.pos for tile in world.agents("tile") if tile.first == tile]
    joined, apart = firsts[:1], firsts[1:]
    while apart:
        pairs = [(a, b) for a in joined for b in apart]
        a, b = min(pairs, key=lambda pair: world.offset(*pair).manhattan)
        world.add("mole", at=a, goal=b)
        joined.append(b)
        apart.remove(b)


def setup(world):
    world.vars.digging = False
    measure(world)


def update(world):
    grown = world.count("tile") == world.measures["floor"]
    if grown and not world.vars.digging:
        world.vars.digging = True
        set_out(world)
    if world.vars.digging and world.count("mole") == 0:
        world.stop("finished")
    measure(world)


def measure(world):
    world.measure("floor", world.count("tile"))
    world.measure("corridor", world.corridor.sum())
