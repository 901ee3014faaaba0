import random

SIDES = 6
LUCK = random.random()


def update(world):
    world.measure("luck", LUCK)
    world.measure("roll", random.randint(1, SIDES) + world.rng.random())
