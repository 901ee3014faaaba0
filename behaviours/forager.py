"""Foragers steered by a small neural net. A child gets its parent's weights, slightly changed.

At first they spin or drift, and half their turns lead away from plants. Those that happen to steer
well eat and breed, so `good turns` climbs towards 100%. Red marks a bad last turn.
While it runs, set SWAP_EYES to True: good turns become bad, and they must evolve again.
"""

import numpy as np

MUTATION = 0.1
HIDDEN = 4  # neurons in the brain of a forager that has no parent, 1..16
HUNGER = 0.1  # energy used each tick
SEEDS = 10  # plants sown each tick
FEWEST = 30  # foragers; below this, strangers arrive
SWAP_EYES = False


def init(me, world):
    me.first_layer = np.random.randn(HIDDEN, 4)
    me.second_layer = np.random.randn(2, HIDDEN)
    me.heading = me.random_direction()
    me.energy = 5.0
    me.colour = "white"
    me.shape, me.size = "arrow", 1.4
    me.aim = 0.0  # above 0 after a turn towards the side with more plants


def setup(world):
    sow(world, 300)
    measure(world)


def look(me, world, angle):
    return sum(world.plants[me.pos + me.heading.turned(angle) * far] for far in range(1, 4))


def act(me, world):
    left, ahead, right = [look(me, world, angle) for angle in range(-45, 46, 45)]
    seen = np.array([right, ahead, left, 1] if SWAP_EYES else [left, ahead, right, 1])
    turn, speed = np.tanh(me.second_layer @ np.tanh(me.first_layer @ seen))
    me.aim = turn * (right - left)
    if me.aim != 0:
        me.colour = "deepskyblue" if me.aim > 0 else "tomato"
    me.heading = me.heading.turned(45 * turn)
    me.pos += me.heading * (speed + 1) / 2
    me.energy -= HUNGER
    if world.plants[me.pos] > 0:
        world.plants[me.pos] = 0
        me.energy += 1
    if me.energy > 10:
        me.energy /= 2
        me.spawn(
            first_layer=np.random.normal(me.first_layer, MUTATION),
            second_layer=np.random.normal(me.second_layer, MUTATION),
        )
    elif me.energy <= 0:
        me.die()


def update(world):
    sow(world, SEEDS)
    if world.count("forager") < FEWEST:
        world.add("forager")
    measure(world)


def sow(world, count):
    x, y = world.rng.integers(world.size, size=(count, 2)).T
    world.plants[x, y] = 1


def measure(world):
    aim = world.agents("forager").aim
    turns = np.count_nonzero(aim)
    world.measure("good turns", 100 * np.sum(aim > 0) / turns if turns else 50)
    world.measure("plants", world.plants.sum(), plot="agents", colour="seagreen")
