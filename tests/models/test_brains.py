"""Foragers that evolve neural nets."""

import numpy as np
from models.model_tools import load


def good_turns(world, ticks):
    shares = []
    for _ in range(ticks):
        world.step()
        shares.append(world.measures["good turns"])
    return np.mean(shares)


def test_foragers_evolve_to_steer_towards_plants_by_their_inherited_weights():
    world = load("brains")
    assert 40 < good_turns(world, 20) < 60
    world.step(250)
    assert good_turns(world, 20) > 80
    assert world.measures["plants"] < 150 and world.count("forager") > 60
    world.params("forager").SWAP_EYES = True
    assert good_turns(world, 20) < 30
