"""Axelrod's culture model: copy one trait from a neighbour, as often as you are alike."""

FEATURES = 5
TRAITS = 10


def init(me, world):
    me.culture = [me.randint(0, TRAITS - 1) for _ in range(FEATURES)]


def act(me, world):
    other = world.at(me.choice(world.adjacent(me.pos)))
    differ = [i for i in range(FEATURES) if me.culture[i] != other.culture[i]]
    if differ and me.chance(1 - len(differ) / FEATURES):
        i = me.choice(differ)
        me.culture[i] = other.culture[i]
    me.colour = hash(tuple(me.culture)) % 100 / 100
