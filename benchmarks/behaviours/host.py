"""A virus on a network, as in mesa_models.py."""


def init(me, world):
    me.state = "S" if me.id % 10 else "I"


def act(me, world):
    if me.state == "I":
        for other in me.linked():
            if other.state == "S" and me.chance(0.025):
                other.state = "I"
        if me.chance(0.05):
            me.state = "R" if me.chance(0.05) else "S"
