"""One stroke of a drum, in a bar that goes round. Each row is a drum, and time runs across.

After each bar the strokes move away from one another, so any number of them settles into an even
rhythm. A restless one leaves its place, and the rest make room.

To perform: set the kick's STROKES to 5, then the rim's to 7. Raise RESTLESS, and bring it back to 0
to hear the bar settle. Here, set SWING to 0.33, and `speed=1` to `speed=0.5 + me.pos.x / 16`.
"""

from sandbox import one_at_a_time

SAMPLE = "bd"  # bd | sn | hh | ho | cp | rs | lt | mt | ht
STROKES = 3  # in a bar, 1..16
FIXED = 0  # a step that always has a stroke, 0..15
RESTLESS = 0.1  # 0..1
ROLL = 0.0  # the chance of a second, softer stroke; 0..1
SWING = 0.1  # 0..0.5


def crowding(me, world, x):
    total = 0.0
    for other in world.agents(me.kind):
        total += 1 / (other.distance((x, me.pos.y)) ** 2 + 0.01)
    return total


def init(me, world):
    me.shape = "circle"
    me.size = 0.7


def act(me, world):
    me.size = max(me.size - 0.1, 0.7)
    if world.tick % world.size.x == me.pos.x:
        me.size = 1.0
        gain = max(1 - 0.6 * crowding(me, world, me.pos.x), 0.35)  # a lone stroke is the hardest
        side = 0 if SAMPLE == "bd" else me.pos.x / world.size.x - 0.5
        late = SWING * (me.pos.x % 2)
        me.play(SAMPLE, gain=gain, speed=1, pan=side, delay=late)
        if me.chance(ROLL):
            me.play(SAMPLE, n=1, gain=gain / 2, pan=-side, delay=0.5 + late / 2)


@one_at_a_time
def spread_out(me, world):
    if world.tick % world.size.x != world.size.x - 1:
        return
    x, y = me.pos
    free = [step for step in range(world.size.x) if step != x and not world.at((step, y))]
    emptiest = min(free, key=lambda step: crowding(me, world, step), default=x)
    if FIXED in free:
        me.pos = (FIXED, y)
    elif world.count(me.kind) < STROKES:
        me.spawn(at=(emptiest, y))
    elif x == FIXED:
        pass
    elif world.count(me.kind) > STROKES:
        me.die()
    elif me.chance(RESTLESS):
        me.pos = (x + me.choice([-1, 1]), y)
    elif crowding(me, world, emptiest) < crowding(me, world, x) - 0.001:
        me.pos = (emptiest, y)


def update(world):
    world.beat[:] = 0
    world.beat[world.tick % world.size.x] = 1
