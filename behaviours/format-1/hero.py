"""Plans the cheapest way to the goal afresh at each step, and teleports out of danger.

The green line is its plan. While it runs, set TELEPORTS to 0 and it has to run for it.
"""

from sandbox import Vec

TELEPORTS = 5
DANGER = 25.0  # the cost of its own cell at which it jumps


def init(me, world):
    me.next = me.pos
    me.teleports = 0
    me.stuck = False


def plan(me, world):
    return world.path(me.pos, me.nearest("goal").pos, diagonal=True, cost=world.cost)


def safe_places(me, world):
    places = [Vec(x, y) for y in range(world.size.y) for x in range(world.size.x)]
    taken = (me.pos, me.nearest("goal").pos)
    return [p for p in places if world.cost[p] == 0 and not world.wall[p] and p not in taken]


def sense(me, world):
    """It chooses now, so that the enemies know where it is going when they act."""
    path = plan(me, world)
    me.stuck = path is None
    if (me.stuck or world.cost[me.pos] >= DANGER) and me.teleports < TELEPORTS:
        places = safe_places(me, world)
        if places:
            me.next = me.choice(places)
            me.teleports += 1
            me.stuck = False
            me.bleep(1320, length=0.3)
            return
    me.next = path[1] if path and len(path) > 1 else me.pos


def act(me, world):
    me.pos = me.next


def setup(world):
    update(world)


def update(world):
    hero = world.agents("hero")[0]
    path = plan(hero, world) or [hero.pos]
    world.plan = False
    for place in path:
        world.plan[place] = True
    world.measure("teleports", hero.teleports)
    world.measure("path length", len(path) - 1)
