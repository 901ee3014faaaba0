"""A creature with genes: its speed, how far it turns, and how hard its herd pulls.

Two must meet to breed, and the child's genes are a mutated mix of theirs. Colour shows speed. Watch
the plots of the mean genes. While it runs, set MUTATION to 0.4 and they change faster.
"""

import herds

SECONDS = 1 / 30  # in a tick
BURN = 2.0  # a second, at rest
EFFORT = 0.005  # more for each unit of speed squared
REACH = 2.0
MEAL = 8.0
THRESHOLD = 24.0
MUTATION = 0.15  # 0..0.5
LARGEST_HERD = 400


def init(me, world):
    me.energy = 20.0
    me.speed = me.uniform(4, 12)
    me.turn = me.uniform(0.2, 1.2)
    me.pull = me.uniform(0, 0.15)
    me.colour = me.speed / 40
    me.shape = "arrow"
    herds.join(me, world)


def sense(me, world):
    me.mate = None
    if me.energy >= THRESHOLD:
        ready = [other for other in me.within(REACH, me.kind) if other.energy >= THRESHOLD]
        if ready:
            me.mate = me.choice(ready)
            me.claim(me, me.mate)  # both or neither; a hunter's claim comes first


def inherited(me, mine, theirs):
    return abs(me.choice((mine, theirs)) * me.gauss(1, MUTATION))


def act(me, world):
    if me.claimed_by and me.claimed_by.kind == "hunter":
        me.die()
        return
    if me.won(me.mate):
        mate = me.mate
        me.spawn(
            energy=me.energy / 3 + mate.energy / 3,
            speed=inherited(me, me.speed, mate.speed),
            turn=inherited(me, me.turn, mate.turn),
            pull=inherited(me, me.pull, mate.pull),
        )
        me.energy -= me.energy / 3
        mate.energy -= mate.energy / 3
    me.meal = me.nearest("food", REACH)
    if me.meal:
        me.energy += MEAL
        me.meal.die()
    me.energy -= (BURN + EFFORT * me.speed**2) * SECONDS
    if me.energy <= 0:
        me.die()
    me.colour = min(me.speed / 40, 0.8)
    herds.steer(me, world, me.pull, me.turn)
    me.pos += me.heading * me.speed * SECONDS


def setup(world):
    update(world)


def update(world):
    creatures = world.agents("creature")
    if len(creatures):
        herds.regroup(creatures, LARGEST_HERD)
        for gene in ("speed", "turn", "pull"):
            world.measure(gene, getattr(creatures, gene).mean())
        world.scatter("pull against speed", creatures.speed, creatures.pull)
    world.measure("creatures", len(creatures))
    world.measure("food", world.count("food"))
