"""Termites, the gas, the Ising magnet and Sugarscape, each against what is known of it."""

from math import pi, sinh, sqrt

import numpy as np
import pytest
from models.model_tools import cells, flood, load


def largest_pile(world):
    chips, largest = cells(world.chip), 0
    while chips:
        pile = flood(chips, min(chips))
        chips, largest = chips - pile, max(largest, len(pile))
    return largest


def test_termites_lose_no_chip_and_piles_grow():
    world = load("termites", {"kinds.termite.count": 200})  # so that they often want one chip
    chips, termites = world.chip.sum(), world.agents("termite")
    assert largest_pile(world) < 20
    for _ in range(800):
        world.step()
        assert world.chip.sum() + (termites.task != "find a chip").sum() == chips
    assert world.measures["chips"] == chips
    assert largest_pile(world) > 60


def test_a_gas_keeps_its_energy_and_tends_to_maxwells_speeds():
    world, speeds = load("gas"), []
    molecules = world.agents("molecule")
    sideways = molecules.velocity[:, 0].sum()
    world.step(100)
    for _ in range(20):
        world.step(20)
        speeds += np.linalg.norm(molecules.velocity, axis=1).tolist()
        assert world.measures["energy"] == pytest.approx(500 * 0.25**2 / 2, rel=1e-12)
    assert molecules.velocity[:, 0].sum() == pytest.approx(sideways)
    maxwell = 1 - np.exp(-((np.sort(speeds) / 0.25) ** 2))  # the share that is slower, in 2D
    assert abs(maxwell - np.linspace(0, 1, len(speeds))).max() < 0.02
    assert np.mean(speeds) == pytest.approx(0.25 * sqrt(pi) / 2, rel=0.01)


def test_gravity_makes_an_atmosphere():
    world = load("gas", {"molecule.GRAVITY": 0.01})
    world.step(600)
    bands = np.histogram(world.agents().pos[:, 1], 4, (0, 32))[0]
    assert (bands[1:] > 1.2 * bands[:-1]).all()


def magnetisations(temperature):
    world = load("ising", {"size": [32, 32], "spin.TEMPERATURE": temperature})
    world.agents().spin = 1  # from a random start, two stripes can last for very long
    world.step(100)
    found = []
    for _ in range(400):
        world.step()
        found.append(world.measures["magnetisation"])
    return np.array(found)


@pytest.mark.parametrize("temperature", [1.5, 2.0])
def test_a_cold_magnet_has_onsagers_magnetisation(temperature):
    onsager = (1 - sinh(2 / temperature) ** -4) ** (1 / 8)
    assert magnetisations(temperature).mean() == pytest.approx(onsager, abs=0.01)


def test_a_hot_magnet_has_none():
    found = magnetisations(3.5)
    assert abs(found.mean()) < 0.03 and abs(found).mean() < 0.1


def test_spins_line_up_from_a_random_start():
    world = load("ising", {"size": [16, 16]})
    assert abs(world.measures["magnetisation"]) < 0.2
    world.step(400)
    assert abs(world.measures["magnetisation"]) > 0.75


NO_NEWCOMERS = {"gatherer.POPULATION": 0, "gatherer.LIFESPAN": 9999}


def test_all_sugar_is_accounted_for():
    world = load("sugarscape", NO_NEWCOMERS)
    gatherers, full = world.agents("gatherer"), world.sugar.copy()
    gatherers.wealth = 1000  # so that nobody takes a debt to the grave
    for _ in range(30):
        sugar, wealth, places = world.sugar.copy(), gatherers.wealth.copy(), gatherers.pos.copy()
        world.step()
        under = tuple(gatherers.pos.T)
        assert (gatherers.wealth == wealth + sugar[under] - gatherers.metabolism).all()
        sugar[under] = 0
        assert (world.sugar == np.minimum(sugar + 1, full)).all()
        steps = abs(gatherers.pos - places)
        steps = np.minimum(steps, np.array(world.size) - steps)
        assert (steps.min(axis=1) == 0).all() and (steps.max(axis=1) <= gatherers.vision).all()


def test_the_hills_feed_only_so_many_and_the_frugal_survive():
    world = load("sugarscape", NO_NEWCOMERS)
    start = dict(world.measures)
    world.step(150)
    settled = world.count()
    world.step(150)
    assert 190 < 0.95 * settled < world.count() < 260
    assert world.measures["metabolism"] < start["metabolism"] - 0.5
    assert world.measures["vision"] > start["vision"]


def test_wealth_comes_out_skewed():
    world = load("sugarscape")
    assert world.measures["gini"] < 0.25
    world.step(250)
    wealth = world.agents("gatherer").wealth
    gini = abs(wealth[:, None] - wealth).mean() / (2 * wealth.mean())
    assert len(wealth) == 250
    assert world.measures["gini"] == pytest.approx(gini) and 0.4 < gini < 0.6
    assert np.median(wealth) < 0.85 * wealth.mean() and wealth.max() > 3 * wealth.mean()
